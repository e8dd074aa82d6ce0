add_subdirectory(order)
add_subdirectory(published)
add_subdirectory(search)
add_subdirectory(partition)

ql_add_library(schedule SOURCES schedule.c USES ql_schedule_order ql_schedule_published ql_schedule_search)
