headrace_folder(gpu USES runtime)
