package rust

import "github.com/handoff-gate/handoff/internal/ecosystem/lang"

var recorder lang.Recorder
