#pragma once

#include <ge/c_api.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                                      \
    do {                                                                                       \
        if (!(condition)) {                                                                    \
            fprintf(stderr, "%s:%d: %s\n%s\n", __FILE__, __LINE__, #condition, GeLastError()); \
            exit(1);                                                                           \
        }                                                                                      \
    } while (0)
