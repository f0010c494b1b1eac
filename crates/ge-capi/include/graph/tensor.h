// Shapes, descriptors and tensors.
#pragma once

#include <ge/passing.h>

#include <initializer_list>

namespace ge {

class Shape {
public:
    Shape() {}
    Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
    Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}

    size_t GetDimNum() const {
        return dims_.size() == 1 && dims_[0] == UNKNOWN_DIM_NUM ? 0 : dims_.size();
    }
    int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }
    // As in GE, 0 for a scalar. It is -1 if a size is unknown, or if the product overflows.
    int64_t GetShapeSize() const {
        int64_t size = dims_.empty() ? 0 : 1;
        for (int64_t dim : dims_) {
            if (dim < 0 || __builtin_mul_overflow(size, dim, &size)) return UNKNOWN_DIM;
        }
        return size;
    }

private:
    friend class TensorDesc;
    std::vector<int64_t> dims_;
};

class TensorDesc {
public:
    TensorDesc() {}
    explicit TensorDesc(Shape shape, Format format = FORMAT_ND, DataType type = DT_FLOAT)
        : shape_(std::move(shape)), format_(format), type_(type) {}

    Shape GetShape() const { return shape_; }
    Format GetFormat() const { return format_; }
    DataType GetDataType() const { return type_; }
    void SetShape(const Shape& shape) { shape_ = shape; }
    void SetFormat(Format format) { format_ = format; }
    void SetDataType(DataType type) { type_ = type; }

    // These are only stored.
    Shape GetOriginShape() const { return origin_shape_; }
    Format GetOriginFormat() const { return origin_format_; }
    int64_t GetRealDimCnt() const { return real_dim_count_; }
    std::string GetName() const { return name_.GetString() ? name_.GetString() : ""; }
    void SetOriginShape(const Shape& shape) { origin_shape_ = shape; }
    void SetOriginFormat(Format format) { origin_format_ = format; }
    void SetRealDimCnt(int64_t count) { real_dim_count_ = count; }
    void SetName(capi::Text name) { name_ = name.text; }
    graphStatus SetShapeRange(const std::vector<std::pair<int64_t, int64_t>>& range) {
        range_.clear();
        for (const auto& axis : range) range_.insert(range_.end(), {axis.first, axis.second});
        return GRAPH_SUCCESS;
    }
    graphStatus GetShapeRange(std::vector<std::pair<int64_t, int64_t>>& range) const {
        range.clear();
        for (size_t i = 1; i < range_.size(); i += 2) range.emplace_back(range_[i - 1], range_[i]);
        return GRAPH_SUCCESS;
    }

    // Points into this object.
    GeTensorDesc View() const {
        const bool is_ranked = shape_.GetDimNum() == shape_.dims_.size();
        const int64_t rank = is_ranked ? int64_t(shape_.dims_.size()) : int64_t{GE_ANY_RANK};
        return {type_, format_, shape_.dims_.data(), rank};
    }

private:
    friend class Operator;

    void Read(const GePortDesc& desc) {
        type_ = DataType(desc.data_type);
        format_ = Format(desc.format);
        origin_format_ = Format(desc.origin_format);
        shape_ = capi::VectorOf(desc.dims);
        origin_shape_ = capi::VectorOf(desc.origin_dims);
        range_ = capi::VectorOf(desc.range);
        real_dim_count_ = desc.real_dim_count;
        name_ = desc.name;
    }
    GePortDesc PortView() const {
        using capi::IntsOf;
        return {type_,          format_,         origin_format_,   IntsOf(shape_.dims_), IntsOf(origin_shape_.dims_),
                IntsOf(range_), real_dim_count_, name_.GetString()};
    }

    Shape shape_, origin_shape_;
    Format format_ = FORMAT_ND, origin_format_ = FORMAT_ND;
    DataType type_ = DT_FLOAT;
    std::vector<int64_t> range_;
    int64_t real_dim_count_ = 0;
    AscendString name_;
};

// A copy shares the descriptor and the data. They need agree only when the tensor is used.
class Tensor {
public:
    Tensor() : state_(std::make_shared<State>()) {}
    explicit Tensor(const TensorDesc& desc) : Tensor(desc, nullptr, 0) {}
    Tensor(const TensorDesc& desc, const std::vector<uint8_t>& data)
        : Tensor(desc, data.data(), data.size()) {}
    Tensor(const TensorDesc& desc, const void* data, size_t size) : Tensor() {
        state_->desc = desc;
        SetData(static_cast<const uint8_t*>(data), size);
    }

    // Takes a tensor that the C interface has made.
    static Tensor Adopt(const GeTensor* owned) {
        const GeTensorDesc desc = GeGetTensorDesc(owned);
        const Shape shape = capi::VectorOf({desc.dims, size_t(desc.rank)});
        Tensor tensor;
        tensor.state_->desc = TensorDesc(shape, Format(desc.format), DataType(desc.data_type));
        tensor.state_->handle.reset(const_cast<GeTensor*>(owned), GeDestroyTensor);
        return tensor;
    }

    template <typename T>
    static Tensor Of(const std::vector<T>& values, const Shape& shape, Format format = FORMAT_ND) {
        using Stored = typename std::conditional<std::is_same<T, bool>::value, uint8_t, T>::type;
        const std::vector<Stored> stored(values.begin(), values.end());
        const TensorDesc desc(shape, format, TypeOf<T>());
        return Tensor(desc, stored.data(), stored.size() * sizeof(Stored));
    }

    TensorDesc GetTensorDesc() const { return state_->desc; }
    graphStatus SetTensorDesc(const TensorDesc& desc) {
        state_->desc = desc;
        if (!Handle()) return SetData(nullptr, 0);
        return capi::StatusOf(GeDescribeTensor(Handle(), desc.View()));
    }

    const uint8_t* GetData() const {
        return static_cast<const uint8_t*>(GetSize() ? GeGetTensorData(Handle()) : nullptr);
    }
    uint8_t* GetData() { return const_cast<uint8_t*>(static_cast<const Tensor*>(this)->GetData()); }
    size_t GetSize() const { return Handle() ? GeGetTensorSize(Handle()) : 0; }
    graphStatus SetData(const std::vector<uint8_t>& data) {
        return SetData(data.data(), data.size());
    }
    graphStatus SetData(const uint8_t* data, size_t size) {
        const int64_t length = int64_t(size);
        GeTensor* bytes = GeCreateTensor({GE_DT_UINT8, GE_FORMAT_ND, &length, 1}, data, size);
        if (!bytes) return GRAPH_FAILED;
        state_->handle.reset(bytes, GeDestroyTensor);
        return capi::StatusOf(GeDescribeTensor(bytes, state_->desc.View()));
    }
    Tensor Clone() const {
        return Handle() ? Tensor(state_->desc, GetData(), GetSize()) : Tensor();
    }

    // Throws unless T is the type of the elements.
    template <typename T>
    std::vector<T> Values() const {
        if (state_->desc.GetDataType() != TypeOf<T>()) {
            throw capi::Error(GE_INVALID_ARGUMENT, "Values() was asked for another type than the tensor's");
        }
        const T* first = reinterpret_cast<const T*>(GetData());
        return std::vector<T>(first, first + GetSize() / sizeof(T));
    }

    // Null until it has a descriptor or data.
    GeTensor* Handle() const { return state_->handle.get(); }

private:
    struct State {
        TensorDesc desc;
        std::shared_ptr<GeTensor> handle;
    };

    template <typename T>
    static DataType TypeOf() {
        static_assert(std::is_arithmetic<T>::value && sizeof(T) <= 8, "elements are numbers");
        const DataType kSigned[] = {DT_INT8, DT_INT16, DT_INT32, DT_INT32, DT_INT64};
        const DataType kUnsigned[] = {DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT32, DT_UINT64};
        if (std::is_same<T, bool>::value) return DT_BOOL;
        if (std::is_floating_point<T>::value) return sizeof(T) == 4 ? DT_FLOAT : DT_DOUBLE;
        return (std::is_signed<T>::value ? kSigned : kUnsigned)[sizeof(T) / 2];
    }

    std::shared_ptr<State> state_;
};

namespace capi {

// Gives `tensors` each one that a call sends.
inline GeSink SinkOf(std::vector<Tensor>& tensors) {
    const auto append = [](void* context, const void* data, size_t) {
        const Tensor tensor = Tensor::Adopt(static_cast<const GeTensor*>(data));
        static_cast<std::vector<Tensor>*>(context)->push_back(tensor);
    };
    return {append, &tensors};
}

}  // namespace capi
}  // namespace ge
