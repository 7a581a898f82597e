//! The cycles of a graph.

/// The strongly connected components, each after those that it has edges to, and each sorted.
pub struct Components {
    pub members: Vec<Vec<usize>>,
    /// The position in `members` for each node.
    pub of_node: Vec<usize>,
}

const NONE: usize = usize::MAX;

/// Tarjan's algorithm, with a stack of its own, since graphs may be deep.
pub fn components(edges: &[Vec<usize>]) -> Components {
    let mut found = Components { members: Vec::new(), of_node: vec![NONE; edges.len()] };
    let (mut number, mut lowest) = (vec![NONE; edges.len()], vec![0; edges.len()]);
    let (mut open, mut path, mut count) = (Vec::new(), Vec::new(), 0);
    for root in 0..edges.len() {
        if number[root] == NONE {
            path.push((root, 0));
        }
        while let Some((node, followed)) = path.pop() {
            if followed == 0 {
                (number[node], lowest[node]) = (count, count);
                count += 1;
                open.push(node);
            }
            if let Some(&next) = edges[node].get(followed) {
                path.push((node, followed + 1));
                if number[next] == NONE {
                    path.push((next, 0));
                } else if found.of_node[next] == NONE {
                    lowest[node] = lowest[node].min(number[next]);
                }
                continue;
            }
            if let Some(&(parent, _)) = path.last() {
                lowest[parent] = lowest[parent].min(lowest[node]);
            }
            if lowest[node] == number[node] {
                let start = open.iter().rposition(|it| *it == node).unwrap_or(0);
                let mut members = open.split_off(start);
                members.sort_unstable();
                members.iter().for_each(|member| found.of_node[*member] = found.members.len());
                found.members.push(members);
            }
        }
    }
    found
}
