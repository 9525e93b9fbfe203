package lang

// A Recorder makes a language's test runners write down each test, without changing what a command does.
type Recorder struct{}
