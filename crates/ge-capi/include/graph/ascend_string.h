// Text that is the same under both of libstdc++'s string ABIs. No class of these headers holds a
// std::string, so one program may have parts of both.
#pragma once

#include <graph/types.h>

#include <cstring>

namespace ge {

class AscendString {
public:
    AscendString() {}
    AscendString(const char* text) : AscendString(text, text ? std::strlen(text) : 0) {}
    AscendString(const char* text, size_t length) {
        if (!text) return;
        characters_.assign(text, text + length);
        characters_.push_back('\0');
    }

    // Null unless it was given a text.
    const char* GetString() const { return characters_.empty() ? nullptr : characters_.data(); }

    bool operator<(const AscendString& other) const { return Compare(other) < 0; }
    bool operator>(const AscendString& other) const { return Compare(other) > 0; }
    bool operator<=(const AscendString& other) const { return Compare(other) <= 0; }
    bool operator>=(const AscendString& other) const { return Compare(other) >= 0; }
    bool operator==(const AscendString& other) const { return Compare(other) == 0; }
    bool operator!=(const AscendString& other) const { return Compare(other) != 0; }

private:
    int Compare(const AscendString& other) const {
        const char *ours = GetString(), *theirs = other.GetString();
        return ours && theirs ? std::strcmp(ours, theirs) : int(!!ours) - int(!!theirs);
    }

    std::vector<char> characters_;
};

}  // namespace ge

namespace std {

template <>
struct hash<ge::AscendString> {
    size_t operator()(const ge::AscendString& text) const {
        return hash<string>()(text.GetString() ? text.GetString() : "");
    }
};

}  // namespace std
