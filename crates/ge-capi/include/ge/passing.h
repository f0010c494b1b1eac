// How the C++ headers pass arguments to the C interface, and take its results.
#pragma once

#include <ge/class_api.h>
#include <graph/ascend_string.h>
#include <graph/ge_error_codes.h>

#include <stdexcept>
#include <type_traits>
#include <utility>

namespace ge {
namespace capi {

class Error : public std::runtime_error {
public:
    Error(GeStatus code, const std::string& text) : std::runtime_error(text), status(code) {}
    GeStatus status;
};

inline graphStatus StatusOf(GeStatus status) {
    return status == GE_OK ? GRAPH_SUCCESS : GRAPH_FAILED;
}

// A parameter that takes any kind of string.
struct Text {
    Text(const char* given) : text(given) {}
    Text(const std::string& given) : text(given.c_str()) {}
    Text(const AscendString& given) : text(given.GetString()) {}
    const char* text;
};

// A parameter that takes a port's name or its number.
struct Port : GePortName {
    Port(const char* given, int64_t member = -1) : GePortName{given, member} {}
    Port(const std::string& given) : Port(given.c_str()) {}
    Port(const AscendString& given) : Port(given.GetString()) {}
    Port(Text given) : Port(given.text) {}
    template <typename T, typename = typename std::enable_if<std::is_integral<T>::value>::type>
    Port(T number) : Port(nullptr, uint32_t(number)) {}
};

// As a default argument, this is the caller's line.
struct Line {
    // It keeps a name from being taken for a file.
    struct Here {};
    Line(Here = Here(), const char* in = __builtin_FILE(), uint32_t at = __builtin_LINE())
        : file(in), number(at) {}
    const char* file;
    uint32_t number;
};

// Calls `receive(items, count)`. The sink is for use within the same statement.
template <typename Item, typename Receive>
GeSink SinkOf(const Receive& receive) {
    const auto forward = [](void* context, const void* data, size_t count) {
        (*static_cast<const Receive*>(context))(static_cast<const Item*>(data), count);
    };
    return {forward, const_cast<Receive*>(&receive)};
}

inline GeSink SinkOf(AscendString& text) {
    const auto assign = [](void* context, const void* data, size_t count) {
        const char* characters = count ? static_cast<const char*>(data) : "";
        *static_cast<AscendString*>(context) = AscendString(characters, count);
    };
    return {assign, &text};
}

inline GeInts IntsOf(const std::vector<int64_t>& values) { return {values.data(), values.size()}; }

inline std::vector<int64_t> VectorOf(GeInts ints) {
    return std::vector<int64_t>(ints.values, ints.values + ints.count);
}

// A view of a map with either kind of string.
class Options {
public:
    template <typename String>
    explicit Options(const std::map<String, String>& options) {
        for (const auto& option : options) {
            pairs_.push_back({Text(option.first).text, Text(option.second).text});
        }
    }
    operator GeOptions() const { return {pairs_.data(), pairs_.size()}; }

private:
    std::vector<GeOption> pairs_;
};

}  // namespace capi
}  // namespace ge
