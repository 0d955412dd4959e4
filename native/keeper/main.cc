#include <cstdio>
#include <exception>

#include "keeper/keeper.h"
#include "keeper/platform.h"

int main(int argc, char** argv) {
  try {
    const auto platform = oma::Platform::create(argc, argv);
    oma::Keeper(*platform).run();
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "oma-keeper: %s\n", error.what()));
    return 125;
  }
}
