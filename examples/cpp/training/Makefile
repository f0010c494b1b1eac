LIBS = -L$(ASCEND_PATH)/fwkacllib/lib64/stub -lgraph -lge_runner
include ../common.mk
