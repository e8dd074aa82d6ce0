# Chroma's .sdb or .sbt files: a matrix of two pion operators, and a nucleon.
# `quarkloom inspect` prints a file's masses, momenta and paths, with entries like these.
variables: {data: ., cfg: 1000}
time: {extent: 8, sources: [0, 5], separations: 0..4}  # Chroma stores a window of sinks after each source.

tensors:
  tau(to, from): {chroma: perambulator, file: "{data}/peram.{cfg}.sbt", mass: U0.05}
  meson(x, y, z, t): {chroma: meson, file: "{data}/meson.{cfg}.sbt"}
  baryon(t): {chroma: baryon, file: "{data}/baryon.{cfg}.sbt", momentum: [0, 0, 0]}

quarks: {u: tau, d: tau}                               # DeGrand-Rossi, as Chroma writes them

define:
  cg5[a,b]: g2[a,c] g4[c,d] g5[d,b]
  proton(t)[s]: baryon(t)[i,j,k] u(t)[s,i] u(t)[a,j] cg5[a,b] d(t)[b,k]

correlators:
  pion:
    rows:
      pseudoscalar: dbar(t)[a,i] g5[a,b] meson(0,0,1,t)[i,j] u(t)[b,j]
      axial: dbar(t)[a,i] g4[a,c] g5[c,b] meson(0,0,1,t)[i,j] u(t)[b,j]
  nucleon[a,b]: proton(t)[a] adj(proton(t0)[b])
