# What `hadrons` and `channels` need to know about the sample: its quarks, and where its elementals are.
include: sample.yaml

tensors:
  tau_s(to, from): {file: "{data}/perambulators.h5", dataset: "/strange/source_{from}"}
  tau_s_local(t): {file: "{data}/perambulators.h5", dataset: /local_strange}
  meson_d(axes, x, y, z, t):           # with `quarkloom sample --derivatives`; the axes 21 are D2 D1
    file: "{data}/elementals.h5"
    dataset: /meson_d{axes}/p{x}_{y}_{z}
  baryon_d(axes, x, y, z, t):          # with `--baryon-derivatives`: on the third quark...
    file: "{data}/elementals.h5"
    dataset: /baryon_d__{axes}/p{x}_{y}_{z}
    antisymmetric: [0, 1]
  baryon_dd(second, third, x, y, z, t):    # ...and one each on the second and the third
    file: "{data}/elementals.h5"
    dataset: /baryon_d_{second}_{third}/p{x}_{y}_{z}

quarks:
  u: {forward: tau, local: tau_local}
  d: {forward: tau, local: tau_local}
  s: {forward: tau_s, local: tau_s_local}

elementals:                            # the key d is the position in `derivatives`
  meson:
    formula: any_meson(d,x,y,z,t)[i,j]
    derivatives: [[], [1], [2], [3],
                  [1,1], [1,2], [1,3], [2,1], [2,2], [2,3], [3,1], [3,2], [3,3],
                  [1,1,1], [1,1,2], [1,1,3], [1,2,1], [1,2,2], [1,2,3], [1,3,1], [1,3,2], [1,3,3],
                  [2,1,1], [2,1,2], [2,1,3], [2,2,1], [2,2,2], [2,2,3], [2,3,1], [2,3,2], [2,3,3],
                  [3,1,1], [3,1,2], [3,1,3], [3,2,1], [3,2,2], [3,2,3], [3,3,1], [3,3,2], [3,3,3]]
  baryon:
    formula: any_baryon(d,x,y,z,t)[i,j,k]
    derivatives: [[[],[],[]], [[],[],[1]], [[],[],[2]], [[],[],[3]],
                  [[],[],[1,1]], [[],[],[1,2]], [[],[],[1,3]], [[],[],[2,1]], [[],[],[2,2]], [[],[],[2,3]],
                  [[],[],[3,1]], [[],[],[3,2]], [[],[],[3,3]],
                  [[],[1],[1]], [[],[1],[2]], [[],[1],[3]], [[],[2],[2]], [[],[2],[3]], [[],[3],[3]]]

define:
  any_meson(d, x, y, z, t)[i,j]:
    0: meson(x,y,z,t)[i,j]
    1: meson_d(1,x,y,z,t)[i,j]
    2: meson_d(2,x,y,z,t)[i,j]
    3: meson_d(3,x,y,z,t)[i,j]
    4: meson_d(11,x,y,z,t)[i,j]
    5: meson_d(12,x,y,z,t)[i,j]
    6: meson_d(13,x,y,z,t)[i,j]
    7: meson_d(21,x,y,z,t)[i,j]
    8: meson_d(22,x,y,z,t)[i,j]
    9: meson_d(23,x,y,z,t)[i,j]
    10: meson_d(31,x,y,z,t)[i,j]
    11: meson_d(32,x,y,z,t)[i,j]
    12: meson_d(33,x,y,z,t)[i,j]
    13: meson_d(111,x,y,z,t)[i,j]
    14: meson_d(112,x,y,z,t)[i,j]
    15: meson_d(113,x,y,z,t)[i,j]
    16: meson_d(121,x,y,z,t)[i,j]
    17: meson_d(122,x,y,z,t)[i,j]
    18: meson_d(123,x,y,z,t)[i,j]
    19: meson_d(131,x,y,z,t)[i,j]
    20: meson_d(132,x,y,z,t)[i,j]
    21: meson_d(133,x,y,z,t)[i,j]
    22: meson_d(211,x,y,z,t)[i,j]
    23: meson_d(212,x,y,z,t)[i,j]
    24: meson_d(213,x,y,z,t)[i,j]
    25: meson_d(221,x,y,z,t)[i,j]
    26: meson_d(222,x,y,z,t)[i,j]
    27: meson_d(223,x,y,z,t)[i,j]
    28: meson_d(231,x,y,z,t)[i,j]
    29: meson_d(232,x,y,z,t)[i,j]
    30: meson_d(233,x,y,z,t)[i,j]
    31: meson_d(311,x,y,z,t)[i,j]
    32: meson_d(312,x,y,z,t)[i,j]
    33: meson_d(313,x,y,z,t)[i,j]
    34: meson_d(321,x,y,z,t)[i,j]
    35: meson_d(322,x,y,z,t)[i,j]
    36: meson_d(323,x,y,z,t)[i,j]
    37: meson_d(331,x,y,z,t)[i,j]
    38: meson_d(332,x,y,z,t)[i,j]
    39: meson_d(333,x,y,z,t)[i,j]
  any_baryon(d, x, y, z, t)[i,j,k]:
    0: baryon(x,y,z,t)[i,j,k]
    1: baryon_d(1,x,y,z,t)[i,j,k]
    2: baryon_d(2,x,y,z,t)[i,j,k]
    3: baryon_d(3,x,y,z,t)[i,j,k]
    4: baryon_d(11,x,y,z,t)[i,j,k]
    5: baryon_d(12,x,y,z,t)[i,j,k]
    6: baryon_d(13,x,y,z,t)[i,j,k]
    7: baryon_d(21,x,y,z,t)[i,j,k]
    8: baryon_d(22,x,y,z,t)[i,j,k]
    9: baryon_d(23,x,y,z,t)[i,j,k]
    10: baryon_d(31,x,y,z,t)[i,j,k]
    11: baryon_d(32,x,y,z,t)[i,j,k]
    12: baryon_d(33,x,y,z,t)[i,j,k]
    13: baryon_dd(1,1,x,y,z,t)[i,j,k]
    14: baryon_dd(1,2,x,y,z,t)[i,j,k]
    15: baryon_dd(1,3,x,y,z,t)[i,j,k]
    16: baryon_dd(2,2,x,y,z,t)[i,j,k]
    17: baryon_dd(2,3,x,y,z,t)[i,j,k]
    18: baryon_dd(3,3,x,y,z,t)[i,j,k]
