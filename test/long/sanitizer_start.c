/* The shim can start before its constructors have run, and so before they have started the sanitizer inside it. */
void start_address_sanitizer(void) __asm__("__asan_init");
void real_thread_start(void) __asm__("__real_thread_start");
void wrapped_thread_start(void) __asm__("__wrap_thread_start");

void wrapped_thread_start(void)
{
    start_address_sanitizer();
    real_thread_start();
}
