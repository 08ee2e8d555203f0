// The league's reduction has no address, and runs in a region that only the runtime knows.
int main(void)
{
    int sum = 0;
#pragma omp teams distribute parallel for num_teams(1) reduction(+ : sum) // @teams
    for (int i = 0; i < 8; i++)
        sum += i;
    return sum != 28;
}
