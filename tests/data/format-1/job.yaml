# The other files here are as version 0.1.0 wrote them. Every later version must show, merge and resume them, so none
# may change. test_format_1.py makes this job's data.
variables: {cfg: 10, sources: "0, 2", weight: 1}
time: {extent: 4, sources: "{sources}", separations: 0..2}
tensors:
  x(t): {file: "x.{cfg}.npy"}
correlators:
  c: ({weight}) x(t)[i] x(t0)[i]
  group/matrix: {rows: {first: "x(t)[0]", second: "x(t)[1]"}}
