//! Orders of items.

use std::cmp::Ordering;

use crate::Result;

/// Parts of up to this many items keep the order of their ties.
const SHORT: usize = 16;

/// The order of `strverscmp`: runs of digits compare as numbers, and as fractions after a zero.
pub fn natural_order(left: &[u8], right: &[u8]) -> Ordering {
    let shared = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    let start =
        left[..shared].iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1);
    let [left_digits, right_digits] = [left, right].map(|text| {
        let run = text[start..].iter().take_while(|byte| byte.is_ascii_digit());
        &text[start..start + run.count()]
    });
    let by_number = match (left_digits, right_digits) {
        ([b'1'..=b'9', ..], [b'1'..=b'9', ..]) => left_digits.len().cmp(&right_digits.len()),
        // Bare zeros come after every fraction that starts with them.
        _ if start < shared && left[start..shared].iter().all(|byte| *byte == b'0') => {
            let zeros = shared - start;
            (left_digits.len() == zeros).cmp(&(right_digits.len() == zeros))
        }
        _ => Ordering::Equal,
    };
    // CMake compares C's characters, so that on x86 those past ASCII come first.
    let next = |text: &[u8]| text.get(shared).map(|byte| *byte as std::ffi::c_char);
    let [left_next, right_next] = [left, right].map(|text| (next(text).unwrap_or(0), next(text)));
    by_number.then(left_next.cmp(&right_next))
}

/// A quicksort that leaves ties as CMake's does on Linux. That order can reach a link line, as
/// when two sources have one name. The test may fail, or contradict itself.
pub fn sort<T>(items: &mut [T], precedes: &mut impl FnMut(&T, &T) -> Result<bool>) -> Result<()> {
    sort_part(items, 2 * items.len().max(1).ilog2(), precedes)
}

fn sort_part<T>(
    items: &mut [T],
    depth_left: u32,
    precedes: &mut impl FnMut(&T, &T) -> Result<bool>,
) -> Result<()> {
    if items.len() <= SHORT || depth_left == 0 {
        return insert_each(items, precedes);
    }
    let pivot = median(items, [1, items.len() / 2, items.len() - 1], precedes)?;
    items.swap(0, pivot);
    let (mut low, mut high) = (1, items.len() - 1);
    loop {
        while low < items.len() && precedes(&items[low], &items[0])? {
            low += 1;
        }
        while high > 0 && precedes(&items[0], &items[high])? {
            high -= 1;
        }
        if low >= high {
            break;
        }
        items.swap(low, high);
        (low, high) = (low + 1, high - 1);
    }
    let (lower, upper) = items.split_at_mut(low);
    sort_part(upper, depth_left - 1, precedes)?;
    sort_part(lower, depth_left - 1, precedes)
}

fn median<T>(
    items: &[T],
    [first, middle, last]: [usize; 3],
    precedes: &mut impl FnMut(&T, &T) -> Result<bool>,
) -> Result<usize> {
    let is_rising = precedes(&items[first], &items[middle])?;
    let (low, high) = if is_rising { (first, middle) } else { (middle, first) };
    Ok(if precedes(&items[high], &items[last])? {
        high
    } else if precedes(&items[low], &items[last])? {
        last
    } else {
        low
    })
}

/// A stable insertion sort that finds each place by halving.
fn insert_each<T>(
    items: &mut [T],
    precedes: &mut impl FnMut(&T, &T) -> Result<bool>,
) -> Result<()> {
    for next in 1..items.len() {
        let (mut low, mut high) = (0, next);
        while low < high {
            let middle = low.midpoint(high);
            if precedes(&items[next], &items[middle])? {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        items[low..=next].rotate_right(1);
    }
    Ok(())
}
