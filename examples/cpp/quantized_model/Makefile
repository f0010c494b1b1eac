LIBS = -L$(ASCEND_PATH)/atc/lib64/stub -L$(ASCEND_PATH)/acllib/lib64 -lgraph -lge_compiler -lascendcl
include ../common.mk
