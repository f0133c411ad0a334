//! Keeps the user's own folders out of a summary that is saved, for people commit and attach those.

use std::path::{Component, Path, PathBuf};

use super::proto::Summary;
use crate::model::order::Order;
use crate::model::origin::with_slashes;

/// A file that a link led to is named by its pod, container and file.
const LINKED_PARTS: usize = 3;

impl Summary {
    /// Names each input that has an absolute path by as little of its end as tells it from the others.
    pub fn shorten_paths(&mut self) {
        let mut inputs: Vec<_> = self.inputs.iter().map(PathBuf::from).collect();
        // Of a folder and a file in it, the file's own name wins.
        inputs.order_by_key(|input| std::cmp::Reverse(input.as_os_str().len()));
        let is_absolute = |input: &&PathBuf| input.is_absolute();
        let names: Vec<_> = (inputs.iter().filter(is_absolute))
            .map(|input| (input.display().to_string(), short_name(input, &inputs)))
            .collect();
        let shorten = |text: &mut String| {
            let start = if text.starts_with("cannot read ") {
                "cannot read ".len()
            } else {
                0
            };
            let path = &text[start..];
            let own = names
                .iter()
                .map(|(typed, name)| (typed.trim_end_matches('/'), name))
                .find(|(typed, _)| {
                    path.strip_prefix(typed)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':']))
                });
            if let Some((typed, name)) = own {
                text.replace_range(start..start + typed.len(), name);
            } else if path.starts_with('/') {
                let whole = path.split(": ").next().unwrap_or(path);
                let (length, name) = (whole.len(), last_parts(Path::new(whole), LINKED_PARTS));
                text.replace_range(start..start + length, &with_slashes(&name));
            }
        };
        self.paths().into_iter().for_each(shorten);
    }

    /// Every text that begins with a path.
    fn paths(&mut self) -> Vec<&mut String> {
        let mut all: Vec<_> = self.inputs.iter_mut().chain(&mut self.failures).collect();
        all.extend(self.verdict.iter_mut().flat_map(|one| &mut one.lines));
        all.extend(self.problems.iter_mut().flat_map(|one| &mut one.lines));
        all.extend(
            (self.causes.iter_mut().chain(&mut self.unexplained)).flat_map(|one| &mut one.lines),
        );
        all.extend(
            (self.stalls.iter_mut().chain(&mut self.longest_stall)).map(|one| &mut one.line),
        );
        all.extend(self.attribution.iter_mut().map(|one| &mut one.line));
        all.extend(self.incidents.iter_mut().map(|one| &mut one.line));
        all.extend(self.milestones.iter_mut().map(|one| &mut one.line));
        all.extend(self.errors.iter_mut().flat_map(|one| &mut one.lines));
        all.extend(self.untimed.iter_mut().map(|one| &mut one.line));
        all.extend(self.addons.iter_mut().map(|one| &mut one.line));
        all.extend(self.savings.iter_mut().flat_map(|one| &mut one.lines));
        for operation in &mut self.slowest {
            all.push(&mut operation.line);
            all.extend(operation.parts.iter_mut().map(|one| &mut one.line));
        }
        for bootstrap in &mut self.bootstraps {
            all.extend(bootstrap.milestones.iter_mut().map(|one| &mut one.line));
            for boot in &mut bootstrap.boots {
                all.extend([&mut boot.first_line, &mut boot.last_line]);
                all.extend(boot.phases.iter_mut().map(|one| &mut one.line));
            }
        }
        for pod in &mut self.pods {
            all.push(&mut pod.line);
            all.extend(pod.steps.iter_mut().map(|one| &mut one.line));
        }
        all.extend(
            self.coverage
                .iter_mut()
                .flat_map(|one| &mut one.unready_nodes)
                .map(|one| &mut one.line),
        );
        for cluster in &mut self.clusters {
            all.push(&mut cluster.line);
            all.extend(cluster.critical_path.iter_mut().map(|one| &mut one.line));
            for node in &mut cluster.nodes {
                all.extend(
                    node.milestones
                        .iter_mut()
                        .chain(&mut node.first_workload)
                        .map(|one| &mut one.line),
                );
                all.extend(node.work.iter_mut().map(|one| &mut one.line));
            }
        }
        all
    }
}

fn short_name(input: &Path, inputs: &[PathBuf]) -> String {
    let mut ends = (1..input.components().count()).map(|count| last_parts(input, count));
    let is_own = |end: &PathBuf| {
        inputs
            .iter()
            .all(|other| other == input || !other.ends_with(end))
    };
    let end = ends
        .find(is_own)
        .unwrap_or_else(|| last_parts(input, usize::MAX));
    with_slashes(&end)
}

fn last_parts(path: &Path, count: usize) -> PathBuf {
    let parts: Vec<_> = path
        .components()
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect();
    parts[parts.len().saturating_sub(count)..].iter().collect()
}
