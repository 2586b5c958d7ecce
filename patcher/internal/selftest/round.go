package selftest

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

const (
	// window is how many cases a worker runs side by side: enough to fill one
	// another's waits, and few enough for a small limit on open files.
	window, gentleWindow = 12, 4
	// manyCases is how many make up for the time that a second worker takes to load.
	manyCases = 48
	// patience ends a worker that is too stuck to cut off its own cases. It counts
	// ticks of a second, so the time of a Ctrl-Z or a sleep is left out.
	patience = 120
)

// A job is what one round runs.
type job struct {
	runtime Runtime
	target  Target
	only    []string
	full    bool
	// control asks only whether each case can be driven.
	control bool
	// gentle asks little of the machine.
	gentle bool
	// onNews, if not nil, gets each piece of the report.
	onNews func(report)
}

// A round hands the cases of a job to one or two workers. The first takes them
// from the table's start. The second takes those of the last adapter from its
// end, since to load another adapter would cost it more than it could save.
type round struct {
	job
	report
	dir     string
	events  chan event
	workers []*worker
	queue   []planned
}

// runOnce runs j in a temporary folder, which is gone when it returns.
func runOnce(ctx context.Context, j job) report {
	dir, err := tempFolder()
	defer func() { _ = os.RemoveAll(dir) }() // What stays is in the system's temporary folder, and changes no result.
	if err != nil {
		return report{Trouble: cmp.Or(shortage(err), noTemp)}
	}
	r := &round{job: j, dir: dir, events: make(chan event)}
	r.hire(ctx)

	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for gone := 0; gone < len(r.workers); {
		select {
		case <-ticker.C:
			for _, w := range r.workers {
				w.tick()
			}
		case e := <-r.events:
			if e.last {
				gone++
				e.news = e.from.farewell()
			}
			r.hear(ctx, e.from, e.news)
		}
	}
	return r.report
}

// tempFolder makes a folder that holds the scripts.
func tempFolder() (string, error) {
	// A worker changes its working folder.
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "dsh-retry-five-test-")
	if err != nil {
		return "", err
	}
	return dir, os.CopyFS(filepath.Join(dir, "test"), Files())
}

func (r *round) hire(ctx context.Context) {
	w, err := startWorker(ctx, r.job, r.dir, len(r.workers) > 0, r.events)
	if err == nil {
		r.workers = append(r.workers, w)
	} else if len(r.workers) == 0 {
		r.Trouble = shortage(err)
	}
}

func (r *round) hear(ctx context.Context, w *worker, news report) {
	w.note(news)
	if w.second {
		news.Loaded = nil // It has not tried all the packages.
	}
	r.add(news)
	if r.onNews != nil {
		r.onNews(news)
	}
	if news.Runtime != "" && !w.second {
		r.queue = slices.Clone(news.Plan)
		if len(r.queue) >= manyCases && !r.gentle && runtime.GOMAXPROCS(0) > 1 {
			r.hire(ctx)
		}
	}
	if first := r.workers[0]; first.state == over && !r.loaded() {
		r.queue = nil
	}
	r.feed(w)
}

// feed keeps w busy, or lets it go.
func (r *round) feed(w *worker) {
	limit := window
	if r.gentle {
		limit = gentleWindow
	}
	for w.state == ready && w.running < limit && len(r.queue) > 0 {
		next := 0
		if w.second {
			if next = len(r.queue) - 1; r.queue[next].adapter() != r.Plan[len(r.Plan)-1].adapter() {
				break
			}
		}
		w.run(r.queue[next].ID)
		r.queue = slices.Delete(r.queue, next, next+1)
	}
	if w.state != loading && w.running == 0 {
		w.dismiss()
	}
}
