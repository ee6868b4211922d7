//! The standard streams.

use std::fs::File;
use std::path::Path;

pub use super::files::sync;

/// What a pipe takes without blocking once it has any room.
pub const PIPE_BYTES: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

/// A stream that a shell may have redirected.
#[derive(Clone, Copy)]
pub enum StandardStream {
    /// Standard input.
    Input,
    /// Standard output.
    Output,
    /// Standard error.
    Error,
}

impl StandardStream {
    /// The regular file that the stream is redirected to, if any.
    pub fn file(self) -> Option<File> {
        match self {
            StandardStream::Input => regular_file_behind(&std::io::stdin()),
            StandardStream::Output => regular_file_behind(&std::io::stdout()),
            StandardStream::Error => regular_file_behind(&std::io::stderr()),
        }
    }

    /// Reports a write to the stream's file that has failed late, as on NFS.
    pub fn check_written(self) -> std::io::Result<()> {
        self.file().map_or(Ok(()), |file| super::files::check_written(&file))
    }
}

/// Opens a pipe, a device or a name such as `/dev/stdout`, and keeps what its file holds already.
pub fn open_to_append(path: &Path) -> std::io::Result<File> {
    // A second handle would have a position of its own, and the shell's next command would write over our rows.
    let leads_there = |file: &File| super::identity::is_at(file, path);
    let mut own = [StandardStream::Output, StandardStream::Error].into_iter().filter_map(StandardStream::file);
    own.find(|file| path.is_file() && leads_there(file)).map_or_else(|| File::options().append(true).open(path), Ok)
}

#[cfg(unix)]
fn regular_file_behind(stream: &impl std::os::fd::AsFd) -> Option<File> {
    let file = File::from(stream.as_fd().try_clone_to_owned().ok()?);
    file.metadata().ok()?.is_file().then_some(file)
}

#[cfg(windows)]
fn regular_file_behind(stream: &impl std::os::windows::io::AsHandle) -> Option<File> {
    let file = File::from(stream.as_handle().try_clone_to_owned().ok()?);
    // A pipe's metadata would call it a file too.
    winapi_util::file::typ(&file).ok()?.is_disk().then_some(file)
}

/// Waits a moment for `stream` to have room for [`PIPE_BYTES`], or to fail at once.
#[cfg(unix)]
pub fn has_room(stream: &impl std::os::fd::AsFd) -> bool {
    use nix::poll::{PollFd, PollFlags, poll};
    const MILLISECONDS: u8 = 100;
    !matches!(
        poll(&mut [PollFd::new(stream.as_fd(), PollFlags::POLLOUT)], MILLISECONDS),
        Ok(0) | Err(nix::Error::EINTR)
    )
}

/// Windows cannot be asked, so a write may wait for its reader there.
#[cfg(windows)]
pub fn has_room<S>(_: &S) -> bool {
    true
}
