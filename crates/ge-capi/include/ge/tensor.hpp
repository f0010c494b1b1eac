// Errors, tensors and attribute values, over the C interface.
#pragma once

#include <ge/c_api.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace ge {

// Building throws this. Graphs and sessions return a Status, as GE's do.
class Error : public std::runtime_error {
public:
    Error(GeStatus code, const std::string& text) : std::runtime_error(text), status(code) {}
    GeStatus status;
};

using Status = GeStatus;
inline constexpr Status SUCCESS = GE_OK;
inline constexpr Status GRAPH_SUCCESS = GE_OK;

inline constexpr int64_t UNKNOWN_DIM = -1;
inline constexpr int64_t UNKNOWN_DIM_NUM = -2;
inline const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM};
inline const std::vector<int64_t> UNKNOWN_RANK = {UNKNOWN_DIM_NUM};

using AscendString = std::string;
using Buffer = std::vector<uint8_t>;

namespace detail {

inline thread_local std::string last_error;

inline void Check(GeStatus status) {
    if (status != GE_OK) throw Error(status, GeLastError());
}

template <typename T>
T* Check(T* handle) {
    if (!handle) throw Error(GeLastStatus(), GeLastError());
    return handle;
}

[[noreturn]] inline void Refuse(const std::string& reason) {
    throw Error(GE_INVALID_ARGUMENT, "error[invalid-argument]: " + reason);
}

template <typename Body>
Status StatusOf(Body body) {
    try {
        body();
        return SUCCESS;
    } catch (const Error& error) {
        last_error = error.what();
        return error.status;
    }
}

template <typename T>
constexpr DataType DataTypeOf() {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "elements are numbers");
    constexpr DataType kSigned[] = {DT_INT8, DT_INT16, DT_INT32, DT_INT32, DT_INT64};
    constexpr DataType kUnsigned[] = {DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT32, DT_UINT64};
    if (std::is_same_v<T, bool>) return DT_BOOL;
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DT_FLOAT : DT_DOUBLE;
    return (std::is_signed_v<T> ? kSigned : kUnsigned)[sizeof(T) / 2];
}

}  // namespace detail

// The text of the latest Status on this thread that was not SUCCESS.
inline std::string GEGetErrorMsg() { return detail::last_error; }

class Shape {
public:
    Shape() = default;
    Shape(std::vector<int64_t> dims) : dims_(std::move(dims)) {}
    Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
    const std::vector<int64_t>& GetDims() const { return dims_; }

private:
    std::vector<int64_t> dims_;
};

class TensorDesc {
public:
    TensorDesc(Shape shape = UNKNOWN_RANK, Format format = FORMAT_ND, DataType type = DT_FLOAT)
        : shape_(std::move(shape)), format_(format), type_(type) {}
    Shape GetShape() const { return shape_; }
    Format GetFormat() const { return format_; }
    DataType GetDataType() const { return type_; }
    void SetShape(Shape shape) { shape_ = std::move(shape); }
    void SetFormat(Format format) { format_ = format; }
    void SetDataType(DataType type) { type_ = type; }

    // Points into this object.
    GeTensorDesc View() const {
        const auto& dims = shape_.GetDims();
        const int64_t rank = dims == UNKNOWN_RANK ? int64_t{GE_ANY_RANK} : int64_t(dims.size());
        return {type_, format_, dims.data(), rank};
    }

private:
    Shape shape_;
    Format format_;
    DataType type_;
};

// A copy shares the data.
class Tensor {
public:
    Tensor() = default;
    explicit Tensor(GeTensor* owned) : handle_(detail::Check(owned), GeDestroyTensor) {}
    Tensor(const TensorDesc& desc, const void* data, size_t size)
        : Tensor(GeCreateTensor(desc.View(), data, size)) {}

    template <typename T>
    static Tensor Of(const std::vector<T>& values, Shape shape, Format format = FORMAT_ND) {
        using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
        const std::vector<Stored> stored(values.begin(), values.end());
        const TensorDesc desc(std::move(shape), format, detail::DataTypeOf<T>());
        return Tensor(desc, stored.data(), stored.size() * sizeof(Stored));
    }

    TensorDesc GetTensorDesc() const {
        const GeTensorDesc desc = GeGetTensorDesc(Handle());
        const std::vector<int64_t> dims(desc.dims, desc.dims + desc.rank);
        return TensorDesc(dims, Format(desc.format), DataType(desc.data_type));
    }
    const uint8_t* GetData() const {
        return static_cast<const uint8_t*>(GeGetTensorData(Handle()));
    }
    size_t GetSize() const { return GeGetTensorSize(Handle()); }

    // Throws unless T is the type of the elements.
    template <typename T>
    std::vector<T> Values() const {
        if (GetTensorDesc().GetDataType() != detail::DataTypeOf<T>()) {
            detail::Refuse("the tensor's elements have another type than Values() was asked for");
        }
        const T* first = static_cast<const T*>(GeGetTensorData(Handle()));
        return std::vector<T>(first, first + GetSize() / sizeof(T));
    }

    GeTensor* Handle() const { return handle_.get(); }

private:
    std::shared_ptr<GeTensor> handle_;
};

class NamedAttrs;

// The value of an attribute, of any of REG_OP's types.
class AttrValue {
public:
    template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
    AttrValue(T value) {
        std::is_same_v<T, bool> ? Keep(GE_ATTR_BOOL, bool(value))
                                : Keep(GE_ATTR_INT, int64_t(value));
    }
    AttrValue(double value) { Keep(GE_ATTR_FLOAT, float(value)); }
    AttrValue(DataType value) { Keep(GE_ATTR_TYPE, GeDataType(value)); }
    AttrValue(const char* text) : AttrValue(std::string(text)) {}
    AttrValue(const std::string& text) { data_ = Keep(GE_ATTR_STRING, text).c_str(); }
    AttrValue(const Tensor& tensor) { data_ = Keep(GE_ATTR_TENSOR, tensor).Handle(); }
    AttrValue(const NamedAttrs& group);
    AttrValue(const Buffer& bytes) { List<uint8_t>(GE_ATTR_BYTES, bytes); }
    AttrValue(const std::vector<int64_t>& values) { List<int64_t>(GE_ATTR_LIST_INT, values); }
    AttrValue(const std::vector<float>& values) { List<float>(GE_ATTR_LIST_FLOAT, values); }
    AttrValue(const std::vector<bool>& values) { List<uint8_t>(GE_ATTR_LIST_BOOL, values); }
    AttrValue(const std::vector<DataType>& types) { List<GeDataType>(GE_ATTR_LIST_TYPE, types); }
    AttrValue(const std::vector<std::string>& texts) {
        Views(GE_ATTR_LIST_STRING, texts, [](const std::string& text) { return text.c_str(); });
    }
    AttrValue(const std::vector<Tensor>& tensors) {
        Views(GE_ATTR_LIST_TENSOR, tensors, [](const Tensor& tensor) { return tensor.Handle(); });
    }
    AttrValue(const std::vector<std::vector<int64_t>>& rows) {
        Views(GE_ATTR_LIST_LIST_INT, rows,
              [](auto& row) { return GeInts{row.data(), row.size()}; });
    }
    AttrValue(const std::vector<NamedAttrs>& groups);

    // Points into this object and `name`.
    GeAttr View(const char* name) const { return {name, type_, data_, count_}; }

private:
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

    template <typename T, typename MakeView>
    void Views(GeAttrType type, const std::vector<T>& items, MakeView make_view) {
        std::vector<decltype(make_view(items[0]))> views;
        for (const T& item : Keep(type, items)) views.push_back(make_view(item));
        List<typename decltype(views)::value_type>(type, views);
    }

    GeAttrType type_ = GE_ATTR_INT;
    const void* data_ = nullptr;
    size_t count_ = 0;
    std::vector<std::shared_ptr<void>> kept_;
};

class NamedAttrs {
public:
    NamedAttrs() = default;
    explicit NamedAttrs(std::string name) : name_(std::move(name)) {}
    NamedAttrs& SetAttr(const std::string& name, const AttrValue& value) {
        attrs_.insert_or_assign(name, value);
        return *this;
    }

private:
    friend class AttrValue;
    std::string name_;
    std::map<std::string, AttrValue> attrs_;
};

inline AttrValue::AttrValue(const std::vector<NamedAttrs>& groups) {
    Views(GE_ATTR_LIST_NAMED_ATTRS, groups, [this](const NamedAttrs& group) {
        auto& views = Keep(type_, std::vector<GeAttr>());
        for (const auto& [name, value] : group.attrs_) views.push_back(value.View(name.c_str()));
        return GeNamedAttrs{group.name_.c_str(), views.data(), views.size()};
    });
}

inline AttrValue::AttrValue(const NamedAttrs& group)
    : AttrValue(std::vector<NamedAttrs>(1, group)) {
    type_ = GE_ATTR_NAMED_ATTRS;
}

}  // namespace ge
