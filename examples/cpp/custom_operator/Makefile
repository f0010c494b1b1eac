LIBS = -L$(ASCEND_PATH)/atc/lib64 -lascendcl -lge_compiler -ldl
include ../common.mk

run: $(OUT)/libmy_prototypes.so

$(OUT)/libmy_prototypes.so: prototypes.cpp | $(OUT)
	$(CXX) -std=c++11 -Wall -Wextra -fPIC -shared -fvisibility=hidden $(INCLUDES) $< -o $@ \
		$(ASCEND_PATH)/atc/include/../lib64/libgraph.so
