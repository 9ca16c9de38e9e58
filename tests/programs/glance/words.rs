// Spends its time in the standard library, on behalf of one function.
use std::collections::HashMap;

#[inline(never)]
fn count_words(words: &[String]) -> usize {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for word in words {
        *counts.entry(word.to_uppercase()).or_insert(0) += 1;
    }
    counts.len()
}

fn main() {
    let words: Vec<String> = (0..50_000).map(|n| format!("word{}", n * 7919 % 20_011)).collect();
    let distinct: usize = (0..60).map(|round| count_words(&words[round..])).sum();
    println!("{}", distinct);
}
