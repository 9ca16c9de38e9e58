# Relocating Capstone takes longer than the rest of tprof's start-up, so it is not linked:
# code/capstone.c loads it when foreign code is first shown.
postproc_LIBS := $(filter-out -lcapstone,$(postproc_LIBS)) -ldl
