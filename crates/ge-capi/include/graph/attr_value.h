// The values of attributes.
#pragma once

#include <graph/tensor.h>

namespace ge {

class NamedAttrs;

// A copy of a value of any of REG_OP's types.
class AttrValue {
public:
    template <typename T, typename = typename std::enable_if<std::is_integral<T>::value ||
                                                             std::is_enum<T>::value>::type>
    AttrValue(T value) {
        Keep(GE_ATTR_INT, int64_t(value));
    }
    AttrValue(bool value) { Keep(GE_ATTR_BOOL, value); }
    AttrValue(float value) { Keep(GE_ATTR_FLOAT, value); }
    AttrValue(double value) : AttrValue(float(value)) {}
    AttrValue(DataType value) { Keep(GE_ATTR_TYPE, GeDataType(value)); }
    AttrValue(const char* text) : AttrValue(AscendString(text)) {}
    AttrValue(const std::string& text) : AttrValue(text.c_str()) {}
    AttrValue(const AscendString& text) { data_ = Characters(Keep(GE_ATTR_STRING, text)); }
    AttrValue(const Tensor& tensor) { data_ = Keep(GE_ATTR_TENSOR, tensor.Clone()).Handle(); }
    AttrValue(const NamedAttrs& group);
    AttrValue(const std::vector<uint8_t>& bytes) { List<uint8_t>(GE_ATTR_BYTES, bytes); }
    AttrValue(const std::vector<int64_t>& values) { List<int64_t>(GE_ATTR_LIST_INT, values); }
    AttrValue(const std::vector<int32_t>& values) { List<int64_t>(GE_ATTR_LIST_INT, values); }
    AttrValue(const std::vector<uint32_t>& values) { List<int64_t>(GE_ATTR_LIST_INT, values); }
    AttrValue(const std::vector<float>& values) { List<float>(GE_ATTR_LIST_FLOAT, values); }
    AttrValue(const std::vector<bool>& values) { List<uint8_t>(GE_ATTR_LIST_BOOL, values); }
    AttrValue(const std::vector<DataType>& types) { List<GeDataType>(GE_ATTR_LIST_TYPE, types); }
    AttrValue(const std::vector<std::string>& texts) {
        Views<const char*>(GE_ATTR_LIST_STRING, texts,
                           [](const std::string& text) { return text.c_str(); });
    }
    AttrValue(const std::vector<AscendString>& texts) {
        Views<const char*>(GE_ATTR_LIST_STRING, texts, Characters);
    }
    AttrValue(const std::vector<Tensor>& tensors) {
        Views<GeTensor*>(GE_ATTR_LIST_TENSOR, tensors, [this](const Tensor& tensor) {
            return Keep(type_, tensor.Clone()).Handle();
        });
    }
    AttrValue(const std::vector<std::vector<int64_t>>& rows) {
        Views<GeInts>(GE_ATTR_LIST_LIST_INT, rows, capi::IntsOf);
    }
    AttrValue(const std::vector<NamedAttrs>& groups);

    // Points into this object and `name`.
    GeAttr View(const char* name) const { return {name, type_, data_, count_}; }

private:
    static const char* Characters(const AscendString& text) {
        return text.GetString() ? text.GetString() : "";
    }

    template <typename T>
    T& Keep(GeAttrType type, T value) {
        auto kept = std::make_shared<T>(std::move(value));
        kept_.push_back(kept);
        type_ = type;
        data_ = kept.get();
        return *kept;
    }

    template <typename Item, typename Items>
    void List(GeAttrType type, const Items& items) {
        auto& kept = Keep(type, std::vector<Item>(items.begin(), items.end()));
        kept.reserve(1);  // NULL would mean the default, not an empty list.
        data_ = kept.data();
        count_ = kept.size();
    }

    template <typename View, typename T, typename MakeView>
    void Views(GeAttrType type, const std::vector<T>& items, MakeView make_view) {
        std::vector<View> views;
        for (const T& item : Keep(type, items)) views.push_back(make_view(item));
        List<View>(type, views);
    }

    GeAttrType type_ = GE_ATTR_INT;
    const void* data_ = nullptr;
    size_t count_ = 0;
    std::vector<std::shared_ptr<void>> kept_;
};

class NamedAttrs {
public:
    NamedAttrs() {}
    explicit NamedAttrs(capi::Text name) : name_(name.text) {}
    NamedAttrs& SetAttr(capi::Text name, const AttrValue& value) {
        attrs_.emplace_back(name.text, value);
        return *this;
    }

private:
    friend class AttrValue;
    AscendString name_;
    // Of two with one name, the later wins.
    std::vector<std::pair<AscendString, AttrValue>> attrs_;
};

inline AttrValue::AttrValue(const std::vector<NamedAttrs>& groups) {
    Views<GeNamedAttrs>(GE_ATTR_LIST_NAMED_ATTRS, groups, [this](const NamedAttrs& group) {
        auto& views = Keep(type_, std::vector<GeAttr>());
        for (const auto& attr : group.attrs_) views.push_back(attr.second.View(attr.first.GetString()));
        return GeNamedAttrs{group.name_.GetString(), views.data(), views.size()};
    });
}

inline AttrValue::AttrValue(const NamedAttrs& group)
    : AttrValue(std::vector<NamedAttrs>(1, group)) {
    type_ = GE_ATTR_NAMED_ATTRS;
}

namespace capi {

// How a T is asked for, alone and in a list, and how it is read from what is sent.
template <typename T>
struct AttrItem;

#define GE_ATTR_ITEM(T, Sent, alone, listed, ...)                   \
    template <>                                                     \
    struct AttrItem<T> {                                            \
        static const GeAttrType kAlone = alone, kListed = listed;   \
        static T Read(const void* data, size_t count) {             \
            const Sent* sent = static_cast<const Sent*>(data);      \
            return static_cast<void>(count), __VA_ARGS__;           \
        }                                                           \
    };
GE_ATTR_ITEM(int64_t, int64_t, GE_ATTR_INT, GE_ATTR_LIST_INT, *sent)
GE_ATTR_ITEM(int32_t, int64_t, GE_ATTR_INT, GE_ATTR_LIST_INT, int32_t(*sent))
GE_ATTR_ITEM(uint32_t, int64_t, GE_ATTR_INT, GE_ATTR_LIST_INT, uint32_t(*sent))
GE_ATTR_ITEM(uint8_t, int64_t, GE_ATTR_INT, GE_ATTR_BYTES, uint8_t(*sent))
GE_ATTR_ITEM(float, float, GE_ATTR_FLOAT, GE_ATTR_LIST_FLOAT, *sent)
GE_ATTR_ITEM(bool, int64_t, GE_ATTR_BOOL, GE_ATTR_LIST_BOOL, *sent != 0)
GE_ATTR_ITEM(DataType, int64_t, GE_ATTR_TYPE, GE_ATTR_LIST_TYPE, DataType(*sent))
GE_ATTR_ITEM(std::string, char, GE_ATTR_STRING, GE_ATTR_LIST_STRING, std::string(sent, count))
GE_ATTR_ITEM(AscendString, char, GE_ATTR_STRING, GE_ATTR_LIST_STRING, AscendString(sent, count))
GE_ATTR_ITEM(Tensor, GeTensor, GE_ATTR_TENSOR, GE_ATTR_LIST_TENSOR, Tensor::Adopt(sent))
GE_ATTR_ITEM(NamedAttrs, char, GE_ATTR_NAMED_ATTRS, GE_ATTR_LIST_NAMED_ATTRS, NamedAttrs(sent))
GE_ATTR_ITEM(std::vector<int64_t>, int64_t, GE_ATTR_LIST_INT, GE_ATTR_LIST_LIST_INT,
             VectorOf({sent, count}))
#undef GE_ATTR_ITEM

template <typename T>
GeStatus ReadAttr(const GeOperator* op, const char* name, GeAttrType type, std::vector<T>& items) {
    std::vector<T> found;
    const auto append = [&](const void* data, size_t count) {
        found.push_back(AttrItem<T>::Read(data, count));
    };
    const GeStatus status = GeGetOperatorAttr(op, name, type, SinkOf<void>(append));
    if (status == GE_OK) items.swap(found);
    return status;
}

template <typename T>
GeStatus ReadAttr(const GeOperator* op, const char* name, std::vector<T>& values) {
    return ReadAttr(op, name, AttrItem<T>::kListed, values);
}

template <typename T>
GeStatus ReadAttr(const GeOperator* op, const char* name, T& value) {
    std::vector<T> found;
    const GeStatus status = ReadAttr(op, name, AttrItem<T>::kAlone, found);
    if (status == GE_OK) value = found[0];
    return status;
}

}  // namespace capi
}  // namespace ge
