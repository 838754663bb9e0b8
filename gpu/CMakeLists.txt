find_package(dlpack REQUIRED)

headrace_folder(gpu USES runtime)
target_link_libraries(headrace_gpu PRIVATE dlpack::dlpack)

# nvcc compiles one small file, by a command of its own. CMake's CUDA language would have to be
# enabled for the whole project, and stops the configuration when the toolkit does not work.
set(kernel ${CMAKE_CURRENT_BINARY_DIR}/move_kernel.o)
set(use_cuda OFF)
if(HEADRACE_CUDA)
  find_package(CUDAToolkit 11.2 QUIET)  # on the PATH or in /usr/local/cuda; 11.2 has memory pools
endif()
if(HEADRACE_CUDA AND CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cudart_static)
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O3 -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR}
           -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_80,code=sm_80)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 11.8)
    list(APPEND nvcc -gencode=arch=compute_90,code=sm_90)
  endif()
  list(APPEND nvcc -c ${CMAKE_CURRENT_SOURCE_DIR}/cuda/move_kernel.cu -o ${kernel})

  if(NOT HEADRACE_WORKING_NVCC STREQUAL CUDAToolkit_NVCC_EXECUTABLE)
    execute_process(COMMAND ${nvcc} RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE complaint)
    if(failed)
      message(WARNING "${CUDAToolkit_NVCC_EXECUTABLE} cannot compile the kernel:\n${complaint}")
    else()
      set(HEADRACE_WORKING_NVCC ${CUDAToolkit_NVCC_EXECUTABLE} CACHE INTERNAL "")
    endif()
  endif()
  string(COMPARE EQUAL "${HEADRACE_WORKING_NVCC}" ${CUDAToolkit_NVCC_EXECUTABLE} use_cuda)
endif()

if(use_cuda)
  message(STATUS "Headrace: building with CUDA ${CUDAToolkit_VERSION}")
  add_custom_command(OUTPUT ${kernel} COMMAND ${nvcc} VERBATIM
                     DEPENDS cuda/move_kernel.cu cuda/move_kernel.h move_thread.h)
  add_library(headrace_kernel STATIC ${kernel})
  set_target_properties(headrace_kernel PROPERTIES LINKER_LANGUAGE CXX)
  # The static runtime loads the driver when first called, so one build runs with or without one.
  target_link_libraries(headrace_kernel INTERFACE CUDA::cudart_static ${CMAKE_DL_LIBS})
  target_link_libraries(headrace_gpu PRIVATE headrace_kernel)
else()
  message(STATUS "Headrace: building without CUDA")
  file(GLOB unused CONFIGURE_DEPENDS cuda/*.cc)
  set_source_files_properties(${unused} PROPERTIES HEADER_FILE_ONLY ON)
endif()
