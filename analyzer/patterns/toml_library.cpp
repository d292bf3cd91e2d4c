// toml++ has no archive to link, so this compiles it, once.
#define TOML_IMPLEMENTATION
#include <toml++/toml.h>
