// The shim is one translation unit, because parsing GCC's headers is most of its build time.

#include "edit.cc"
#include "gimple.cc"
#include "machine.cc"
#include "options.cc"
#include "plugin.cc"
#include "context.cc"
#include "symbols.cc"
