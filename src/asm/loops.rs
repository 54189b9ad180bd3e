//! Computes the loop nesting of a function's assembly.
//!
//! A backward jump does not imply a loop, because GCC also jumps backward to shared epilogues. A loop is a
//! strongly connected component of the control flow graph. After the back edges to its entry blocks are removed,
//! the remaining components are its inner loops.
//!
//! ```text
//! .L1:  negl %eax     loop 1, depth 1
//! .L2:  notl %eax     loop 2, depth 2
//!       jne .L2       loop 2, depth 2
//!       jb .L1        loop 1, depth 1
//!       ret           no loop (id 0)
//! ```

/// A loop nested deeper is treated as part of its parent, which keeps the running time linear.
const MAX_LOOP_DEPTH: u8 = 6;

/// A departure from sequential execution. The values are statement indices.
pub enum ControlTransfer {
    Jump {
        from: usize,
        to: usize,
    },
    /// The statement at this index does not fall through.
    NoFallthrough(usize),
}

pub struct LoopNesting {
    /// For each statement, the id of its innermost loop, or 0 outside all loops.
    pub statement_loops: Vec<usize>,
    /// The nesting depth for each loop id.
    pub depths: Vec<u8>,
}

pub fn compute_loop_nesting(statement_count: usize, transfers: &[ControlTransfer]) -> LoopNesting {
    if !transfers.iter().any(|transfer| matches!(transfer, ControlTransfer::Jump { from, to } if to <= from))
    {
        return LoopNesting { statement_loops: vec![0; statement_count], depths: vec![0] };
    }
    let (statement_blocks, mut edges) = build_cfg(statement_count, transfers);
    let block_count = statement_blocks[statement_count - 1] + 1;
    let (mut block_loops, mut depths) = (vec![0; block_count], vec![0]);
    for depth in 1..=MAX_LOOP_DEPTH {
        let component_ids = crate::graph::compute_components(block_count, &edges);
        let is_internal_edge = |&(from, to): &(usize, usize)| component_ids[from] == component_ids[to];
        let mut is_entry = vec![false; block_count];
        for &(_, to) in edges.iter().filter(|edge| !is_internal_edge(edge)) {
            is_entry[to] = true;
        }
        is_entry[0] = true;
        edges.retain(is_internal_edge);

        let (mut component_loops, mut has_entry) = (vec![0; block_count], vec![false; block_count]);
        for &(_, block) in &edges {
            if component_loops[component_ids[block]] == 0 {
                component_loops[component_ids[block]] = depths.len();
                depths.push(depth);
            }
            block_loops[block] = component_loops[component_ids[block]];
            has_entry[component_ids[block]] |= is_entry[block];
        }
        // A loop with no entry block is reachable only through an exception. It is not searched for inner
        // loops.
        edges.retain(|&(_, to)| !is_entry[to] && has_entry[component_ids[to]]);
        if !edges.iter().any(|&(from, to)| to <= from) {
            break;
        }
    }
    LoopNesting {
        statement_loops: statement_blocks.iter().map(|&block| block_loops[block]).collect(),
        depths,
    }
}

/// Returns the basic block index of each statement, and the edges between basic blocks.
fn build_cfg(statement_count: usize, transfers: &[ControlTransfer]) -> (Vec<usize>, Vec<(usize, usize)>) {
    let mut starts_block = vec![false; statement_count + 1];
    for transfer in transfers {
        match *transfer {
            ControlTransfer::Jump { from, to } => (starts_block[from + 1], starts_block[to]) = (true, true),
            ControlTransfer::NoFallthrough(index) => starts_block[index + 1] = true,
        }
    }
    let mut last_block = 0;
    let mut assign_block = |&is_block_start: &bool| {
        last_block += usize::from(is_block_start);
        last_block
    };
    let statement_blocks: Vec<usize> =
        starts_block[..statement_count].iter().map(&mut assign_block).collect();

    let mut falls_through = vec![true; last_block + 1];
    let mut edges = Vec::new();
    for transfer in transfers {
        match *transfer {
            ControlTransfer::Jump { from, to } => edges.push((statement_blocks[from], statement_blocks[to])),
            ControlTransfer::NoFallthrough(index) => falls_through[statement_blocks[index]] = false,
        }
    }
    edges.extend((0..last_block).filter(|&block| falls_through[block]).map(|block| (block, block + 1)));
    (statement_blocks, edges)
}
