/// A short run spends much of its time on page faults and small allocations, and this allocator has fewer of both.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    guard::main()
}
