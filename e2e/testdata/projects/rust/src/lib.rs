/// Sums the numbers on another thread.
///
/// ```
/// assert_eq!(total::total(vec![4, 5]), 9);
/// ```
pub fn total(numbers: Vec<u32>) -> u32 {
    std::thread::spawn(move || numbers.iter().sum()).join().unwrap()
}

#[test]
fn sums() {
    assert_eq!(total(vec![1, 2, 3]), 6);
}
