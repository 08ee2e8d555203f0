// Keeps the tool busier than the program: it hashes copies and walks stacks.
static char data[1 << 20];

int main(void)
{
    for (int i = 0; i < 60; i++) {
#pragma omp target map(to : data)
        data[0]++;
    }
    for (int i = 0; i < 200000; i++) {
#pragma omp parallel num_threads(1)
        __asm__ volatile("");
    }
}
