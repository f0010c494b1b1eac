// GE's C++ interface, rule by rule. It is one unit, so that all_ops.h is compiled once.
#include "graphs.h"
#include "sessions.h"
#include "models.h"

#include "declarations.h"

int main() {
    graphs::All();
    sessions::All();
    models::All();
    declarations::All();
}
