headrace_folder(data USES ops gpu)
