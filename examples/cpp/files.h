// Reads the arrays that a sample's expected.py writes, and compares results with them.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "graph/tensor.h"

// Every status of GE and ACL is 0 for success.
#define CHECK(call) ((call) == 0 ? void() : Fail(#call))

inline void Fail(const std::string& what) {
    std::fprintf(stderr, "failed: %s\n", what.c_str());
    std::exit(1);
}

inline std::vector<uint8_t> Read(const std::string& name) {
    std::ifstream file(name + ".bin", std::ios::binary);
    if (!file) Fail("reading " + name + ".bin");
    return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
}

inline ge::Tensor Load(const std::string& name, const ge::TensorDesc& desc) {
    return ge::Tensor(desc, Read(name));
}

inline void Compare(const std::string& name, const void* data, size_t size) {
    const std::vector<uint8_t> bytes = Read(name);
    if (size != bytes.size()) Fail("the size of " + name);
    const float* found = static_cast<const float*>(data);
    const float* wanted = reinterpret_cast<const float*>(bytes.data());
    for (size_t i = 0; i < size / sizeof(float); ++i) {
        if (!(std::fabs(found[i] - wanted[i]) <= 1e-4f)) Fail("the values of " + name);
    }
    std::printf("%s: matches NumPy\n", name.c_str());
}
