mod shapes {
    #[inline(always)]
    pub fn leaf(value: u64) -> u64 {
        unsafe { std::ptr::read_volatile(&value) }.wrapping_mul(value) // in-leaf
    }

    #[inline(never)]
    pub fn holder(value: u64) -> u64 {
        leaf(value) ^ 5 // calls-leaf
    }
}

fn main() {
    println!("{}", shapes::holder(std::env::args().count() as u64));
}
