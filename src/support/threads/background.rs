//! Helper threads that work while the caller does something else.

use rayon::Scope;

use super::stopwatch::Stopwatch;

/// Hands work to a pool's helpers. [`Pool::with_background`](super::Pool::with_background) waits for all of it.
#[derive(Clone, Copy)]
pub(crate) struct Background<'a, 'scope> {
    /// `None` if there are no helpers.
    pub(super) scope: Option<&'a Scope<'scope>>,
    pub(super) stopwatch: &'scope Stopwatch,
    /// How many pieces of work can run at once, beside the caller.
    pub helpers: usize,
}

impl<'scope> Background<'_, 'scope> {
    /// Lets a helper run `work`, which can start more in turn. There must be helpers.
    pub fn start(self, work: impl FnOnce(Background<'_, 'scope>) + Send + 'scope) {
        let Background { scope, stopwatch, helpers } = self;
        scope.expect("there are helpers").spawn(move |scope| {
            stopwatch.time(|| work(Background { scope: Some(scope), stopwatch, helpers }));
        });
    }
}
