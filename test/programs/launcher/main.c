/* Uses a variable of another object, which the loader must therefore find before the start. */
extern int answer;

int main(void)
{
    return answer == 42 ? 0 : 1;
}
