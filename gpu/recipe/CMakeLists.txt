# Turning steps into launches needs no CUDA, so every build can plan for a GPU.
ql_add_library(gpu_recipe
  SOURCES axes.c estimate.c gemms.c groups.c operand_table.c own_kernels.c products.c recipe.c sub_batches.c
  USES ql_base ql_device ql_gpu_kernels ql_ir)
