#include "cli/main.h"

int main(int argc, char **argv)
{
    return argc > 0 ? weir_main(argv) : 2;
}
