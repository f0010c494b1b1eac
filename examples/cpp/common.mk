# Source the toolkit's set_env.sh, then `make run` in a sample's folder. OUT is where files go.
ASCEND_PATH ?= /usr/local/Ascend
OUT ?= out
PYTHON ?= python3

CXXFLAGS += -std=c++11 -Wall -Wextra -D_GLIBCXX_USE_CXX11_ABI=0
INCLUDES = -I.. -I$(ASCEND_PATH)/opp/op_proto/built-in/inc -I$(ASCEND_PATH)/atc/include \
	-I$(ASCEND_PATH)/atc/include/graph -I$(ASCEND_PATH)/atc/include/ge

.PHONY: run
run: $(OUT)/main
	cd $(OUT) && $(PYTHON) $(CURDIR)/expected.py && LD_LIBRARY_PATH=.:$$LD_LIBRARY_PATH $(RUNNER) ./main

$(OUT)/main: main.cpp ../files.h | $(OUT)
	$(CXX) $(CXXFLAGS) $(INCLUDES) main.cpp -o $@ $(LIBS)

$(OUT):
	mkdir -p $@
