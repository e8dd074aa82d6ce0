# The tensors that `quarkloom sample DIR` writes. For your own data, copy this file and change the entries.
variables:
  data: ..                             # DIR; a relative path starts at this file's folder
  T: 32
  sources: 0, 16
  separations: 1..8

time: {extent: "{T}", sources: "{sources}", separations: "{separations}"}

tensors:
  tau(to, from):                       # perambulator [spin, spin, vector, vector], from two sources only
    file: "{data}/perambulators.h5"
    dataset: /light/source_{from}
    hermitian: g5                      # where to = from
  tau_local(t):                        # the same from each slice to itself
    file: "{data}/perambulators.h5"
    dataset: /local
    hermitian: g5
  meson(x, y, z, t):                   # [vector, vector], for momenta up to |p|^2 = 4
    file: "{data}/elementals.h5"
    dataset: /meson/p{x}_{y}_{z}
    adjoint: meson(-x, -y, -z, t)      # with `hermitian`, a quark loop and its reverse are contracted once
  baryon(x, y, z, t):                  # [vector, vector, vector], for momenta up to |p|^2 = 1
    file: "{data}/elementals.h5"
    dataset: /baryon/p{x}_{y}_{z}
    antisymmetric: [0, 1, 2]

sets:
  shell(n):                            # the momenta with |p|^2 = n
    0: [[0, 0, 0]]
    1: [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]
