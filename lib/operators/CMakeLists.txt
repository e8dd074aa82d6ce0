add_subdirectory(group)
