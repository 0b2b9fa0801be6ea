#include "cli/command.h"

int main(int argc, char** argv) { return tw::cli::dispatch(argc, argv); }
