// Graphs, and the sessions that run them.
#pragma once

#include <ge/tensor.hpp>

#include <functional>
#include <mutex>

namespace ge {

class Operator;

namespace detail {
struct Recipe;
}

// A copy is another handle to the same graph.
class Graph {
public:
    enum class DumpFormat : GeDumpFormat { kOnnx, kTxt, kReadable };

    explicit Graph(std::string name = "graph") : state_(std::make_shared<State>()) {
        state_->name = std::move(name);
    }
    explicit Graph(EsCGraph* owned) : Graph() { Adopt(owned); }

    // These make a graph of the classes of <graph/operator_reg.h>, which defines them. It has every
    // operator that is connected to one given here, and is put together when it is first used.
    Graph& SetInputs(const std::vector<Operator>& inputs);
    Graph& SetOutputs(const std::vector<Operator>& outputs);
    Graph& SetOutputs(const std::vector<std::pair<Operator, std::vector<size_t>>>& outputs);

    Status Check() const {
        return detail::StatusOf([&] { detail::Check(GeCheckGraph(Handle())); });
    }
    Status DumpToFile(DumpFormat format, const std::string& suffix = "") const {
        return detail::StatusOf([&] {
            detail::Check(GeDumpGraphToFile(Handle(), GeDumpFormat(format), suffix.c_str()));
        });
    }
    std::string DumpToString(DumpFormat format = DumpFormat::kReadable) const {
        char* text = detail::Check(GeDumpGraphToString(Handle(), GeDumpFormat(format)));
        return std::unique_ptr<char, void (*)(char*)>(text, GeDestroyString).get();
    }
    Status SaveToFile(const std::string& path) const {
        return detail::StatusOf([&] { detail::Check(GeSaveGraph(Handle(), path.c_str())); });
    }
    Status LoadFromFile(const std::string& path) {
        return detail::StatusOf([&] { Adopt(GeLoadGraph(path.c_str())); });
    }

    EsCGraph* Handle() const {
        if (!state_->handle && !state_->assemble) detail::Refuse("the graph is empty");
        if (!state_->handle) Adopt(state_->assemble());
        return state_->handle.get();
    }

private:
    struct State {
        std::string name;
        std::shared_ptr<EsCGraph> handle;
        std::shared_ptr<detail::Recipe> recipe;
        std::function<EsCGraph*()> assemble;
    };

    void Adopt(EsCGraph* owned) const {
        state_->handle.reset(detail::Check(owned), GeDestroyGraph);
    }
    detail::Recipe& EditRecipe();

    std::shared_ptr<State> state_;
};

// Options only mean something on an NPU, so they are accepted and left unused.
using Options = std::map<std::string, std::string>;

inline Status GEInitialize(const Options& = {}) { return SUCCESS; }
inline Status GEFinalize() { return SUCCESS; }

// Holds graphs and their variables. Threads may share one.
class Session {
public:
    explicit Session(const Options& = {})
        : handle_(detail::Check(GeCreateSession()), GeDestroySession) {}

    Status AddGraph(uint32_t id, const Graph& graph, const Options& = {}) {
        return detail::StatusOf([&] {
            const std::lock_guard<std::mutex> lock(mutex_);
            detail::Check(GeAddGraph(handle_.get(), id, graph.Handle()));
            output_counts_[id] = GeGetGraphOutputCount(graph.Handle());
        });
    }

    Status RemoveGraph(uint32_t id) {
        return detail::StatusOf([&] { detail::Check(GeRemoveGraph(handle_.get(), id)); });
    }

    Status RunGraph(uint32_t id, const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs) {
        return detail::StatusOf([&] {
            std::vector<GeTensor*> feeds, results(OutputCount(id));
            for (const Tensor& input : inputs) feeds.push_back(input.Handle());
            detail::Check(GeRunGraph(handle_.get(), id, feeds.data(), feeds.size(), results.data(),
                                     results.size()));
            outputs = std::vector<Tensor>(results.begin(), results.end());
        });
    }

    // Writes every variable that has a value to a safetensors file, in one step.
    Status SaveVariables(const std::string& path) {
        return detail::StatusOf(
            [&] { detail::Check(GeSaveVariables(handle_.get(), path.c_str())); });
    }

    // Sets all the variables that the file names, or none. Each must be one that a graph has.
    Status LoadVariables(const std::string& path) {
        return detail::StatusOf(
            [&] { detail::Check(GeLoadVariables(handle_.get(), path.c_str())); });
    }

private:
    size_t OutputCount(uint32_t id) {
        const std::lock_guard<std::mutex> lock(mutex_);
        return output_counts_[id];
    }

    std::unique_ptr<GeSession, void (*)(GeSession*)> handle_;
    std::mutex mutex_;
    std::map<uint32_t, size_t> output_counts_;
};

}  // namespace ge
