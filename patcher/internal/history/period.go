package history

import (
	"hash/maphash"
	"sync"
	"time"
)

// A period is the time whose events count, and remembers those that were counted.
type period struct {
	since, until int64 // in the log's milliseconds

	mu      sync.Mutex
	seed    maphash.Seed
	counted map[uint64]bool
}

// newPeriod returns the period from since to now. A later event was logged by a
// clock that was ahead. The margin is for a DSH that writes while we read.
func newPeriod(since time.Time) *period {
	const margin = 2 * time.Minute
	return &period{since: since.UnixMilli(), until: time.Now().Add(margin).UnixMilli(), seed: maphash.MakeSeed(), counted: map[uint64]bool{}}
}

// first reports whether no copy of the conversation has brought this event
// before. place is its place among those of its log that were asked about.
func (p *period) first(conversation string, place int, e *event) bool {
	type identity struct {
		conversation, kind string
		place              int
		time               int64
	}
	key := maphash.Comparable(p.seed, identity{conversation, e.Type, place, e.Time})
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.counted[key]
	p.counted[key] = true
	return !before
}
