#pragma once

/// Marks a class or function that the shared library exports. The CMake target and the pkg-config
/// file define `FERMATA_SHARED` for a game that links the shared library.
#ifndef FERMATA_SHARED
#define FERMATA_API
#elifndef _WIN32
#define FERMATA_API __attribute__((visibility("default")))
#elifdef FERMATA_BUILDING
#define FERMATA_API __declspec(dllexport)
#else
#define FERMATA_API __declspec(dllimport)
#endif
