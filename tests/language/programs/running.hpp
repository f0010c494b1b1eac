#pragma once

#include <ge/es.hpp>

#include "expect.h"

using Floats = std::vector<float>;

inline Floats FirstResult(const ge::Graph& graph, const std::vector<ge::Tensor>& feeds) {
    ge::Session session;
    std::vector<ge::Tensor> results;
    if (session.AddGraph(0, graph) != ge::SUCCESS ||
        session.RunGraph(0, feeds, results) != ge::SUCCESS) {
        throw ge::Error(GE_INVALID_GRAPH, ge::GEGetErrorMsg());
    }
    return results.at(0).Values<float>();
}

inline bool Has(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

template <typename Body>
bool Throws(Body body, const std::string& reason) {
    try {
        body();
    } catch (const ge::Error& error) {
        if (Has(error.what(), reason)) return true;
        fprintf(stderr, "%s\n", error.what());
    }
    return false;
}

inline const Floats kX = {1, -2, 3, 0.5f, 4, -1}, kW = {1, 2, -1, 0.5f, 0.25f, -3};
