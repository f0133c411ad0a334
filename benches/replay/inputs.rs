//! The logs to be measured: one server that boots once and then serves for as long as needed.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::SignedDuration;

use crate::recording::{Record, records};

const APISERVER: &str = include_str!("../logs/apiserver.log");
const ETCD: &str = include_str!("../logs/etcd.log");
const ORDINARY: &str = include_str!("../logs/ordinary.log");

#[derive(Clone, Copy, PartialEq)]
pub enum Mix {
    /// One block a kilobyte.
    Dense,
    /// 99% ordinary lines.
    Sparse,
    /// Dense, with the log of its etcd.
    Paired,
    /// A write and a read of one lease every 20 ms, in both logs. Each takes over 600 ms.
    Stall,
}

pub struct Input {
    /// The apiserver's log first.
    pub paths: Vec<PathBuf>,
    pub blocks: u64,
    pub etcd_traces: u64,
}

/// One server's part in a mix.
struct Script {
    boot: Vec<Record>,
    repeated: Vec<Record>,
    /// Ordinary records, taken in turn, and how many of them are spread over each repeat.
    filler: Vec<Record>,
    filler_count: usize,
}

impl Mix {
    pub const ALL: [Mix; 4] = [Mix::Dense, Mix::Sparse, Mix::Paired, Mix::Stall];

    pub fn name(self) -> &'static str {
        match self {
            Mix::Dense => "dense",
            Mix::Sparse => "sparse",
            Mix::Paired => "paired",
            Mix::Stall => "stall",
        }
    }

    /// Writes whole repeats, until the logs together hold `bytes`.
    pub fn generate(self, bytes: u64, folder: &Path) -> io::Result<Input> {
        std::fs::create_dir_all(folder)?;
        let mut scripts = vec![("apiserver.log", self.apiserver())];
        scripts.extend(self.etcd().map(|script| ("etcd.log", script)));
        let mut logs = Vec::new();
        for (name, script) in &scripts {
            let mut log = BufWriter::with_capacity(1 << 18, File::create(folder.join(name))?);
            for record in &script.boot {
                log.write_all(record.text.as_bytes())?;
            }
            logs.push(log);
        }
        let (mut copies, mut written) = (0, 0);
        while written < bytes {
            written = 0;
            for ((_, script), log) in scripts.iter().zip(&mut logs) {
                script.write_repeat(copies, self.period(), log)?;
                written += log.get_mut().stream_position()? + log.buffer().len() as u64;
            }
            copies += 1;
        }
        logs.iter_mut().try_for_each(Write::flush)?;
        let count = |words: &str| {
            let repeated = scripts.iter().flat_map(|(_, script)| &script.repeated);
            repeated
                .filter(|record| record.text.contains(words))
                .count() as u64
                * u64::from(copies)
        };
        Ok(Input {
            paths: scripts.iter().map(|(name, _)| folder.join(name)).collect(),
            blocks: count("(total time: "),
            etcd_traces: count(r#""msg":"trace["#),
        })
    }

    fn period(self) -> SignedDuration {
        match self {
            Mix::Stall => SignedDuration::from_millis(20),
            _ => SignedDuration::from_millis(25_317),
        }
    }

    fn apiserver(self) -> Script {
        // From `Serving securely` to the first sign of shutdown.
        let mut script = Script::new(APISERVER, 63, |line| match self {
            Mix::Stall => matches!(line, 357 | 364),
            _ => (63..595).contains(&line),
        });
        let blocks = || script.repeated.iter().filter(|record| record.is_block());
        let (size, wanted): (fn(&Record) -> usize, _) = match self {
            Mix::Stall => return script,
            Mix::Dense | Mix::Paired => (|record| record.text.len(), 1000 * blocks().count()),
            Mix::Sparse => (lines, 100 * blocks().map(lines).sum::<usize>()),
        };
        script.filler = records(ORDINARY, |_| true);
        let missing = wanted - script.repeated.iter().map(size).sum::<usize>();
        script.filler_count =
            missing * script.filler.len() / script.filler.iter().map(size).sum::<usize>();
        script
    }

    fn etcd(self) -> Option<Script> {
        // From `serving client traffic` to `received signal`.
        match self {
            Mix::Dense | Mix::Sparse => None,
            Mix::Paired => Some(Script::new(ETCD, 48, |line| (48..397).contains(&line))),
            Mix::Stall => Some(Script::new(
                ETCD,
                48,
                |line| matches!(line, 218..=219 | 241..=243),
            )),
        }
    }
}

fn lines(record: &Record) -> usize {
    record.text.lines().count()
}

impl Script {
    fn new(log: &'static str, boot_end: usize, is_repeated: impl Fn(usize) -> bool) -> Script {
        Script {
            boot: records(log, |line| line < boot_end),
            repeated: records(log, is_repeated),
            filler: Vec::new(),
            filler_count: 0,
        }
    }

    fn write_repeat(
        &self,
        copy: u32,
        period: SignedDuration,
        log: &mut impl Write,
    ) -> io::Result<()> {
        let shift = period * copy as i32;
        let (first, last) = (&self.repeated[0], &self.repeated[self.repeated.len() - 1]);
        let step = last.logged.duration_since(first.logged) / (self.filler_count as i32 + 1);
        let mut fillers = (0..self.filler_count)
            .map(|index| (index, first.logged + step * index as i32))
            .peekable();
        for record in &self.repeated {
            while let Some((index, time)) = fillers.next_if(|(_, time)| *time < record.logged) {
                let turn = copy as usize * self.filler_count + index;
                let filler = &self.filler[turn % self.filler.len()];
                filler.write(time.duration_since(filler.logged) + shift, copy, log)?;
            }
            record.write(shift, copy, log)?;
        }
        Ok(())
    }
}
