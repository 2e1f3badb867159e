#include <glib.h>
#include <weir/cpu.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

static bool processor_has_avx2(void)
{
#ifdef __x86_64__
    unsigned eax, ebx, ecx, edx;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul") &&
           __builtin_cpu_supports("popcnt") && __get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) &&
           ecx & bit_LZCNT;
#else
    return false;
#endif
}

bool weir_has_avx2(void)
{
    enum { ABSENT = 1, PRESENT };
    static gsize answer;
    if (g_once_init_enter(&answer)) {
        bool refused = g_strcmp0(g_getenv("WEIR_NO_SIMD"), "1") == 0;
        g_once_init_leave(&answer, !refused && processor_has_avx2() ? PRESENT : ABSENT);
    }
    return answer == PRESENT;
}
