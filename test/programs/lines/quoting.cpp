// Nothing in a string or a comment hides the directives below it.
/* Ported from Fortran:
   !$omp do schedule(dynamic)
*/
static volatile int value;

// clang-format off
const char *raw = R"text(usage: )"
    solve data/*.txt
)text";
const char *continued = "usage: \
    solve data/*.txt";
// clang-format on

int main()
{
#pragma omp parallel // @region
    {
#pragma omp single // @single
        {
            value = 1;
        }
        value = 2;
    }
}
