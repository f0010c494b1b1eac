// Operators by the name of their type.
#pragma once

#include <graph/operator.h>

namespace ge {

class OperatorFactory {
public:
    // An unknown type gives an empty operator.
    static Operator CreateOperator(capi::Text name, capi::Text type, capi::Line line = {}) {
        const GePrototype* prototype = GeFindPrototype(type.text, false);
        return Operator(Operator::Adopted(GeCreateOperator(prototype, name.text, line.file, line.number)));
    }
    static bool IsExistOp(capi::Text type) { return GeFindPrototype(type.text, false) != nullptr; }
};

}  // namespace ge
