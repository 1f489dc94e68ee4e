# Draws the tables that plots.cpp prints. scripts/plots runs both.
set terminal pngcairo size 720,340 font "sans,10" background "white"
set linetype 1 linecolor "#0072b2" linewidth 2 pointtype 7
set linetype 2 linecolor "#d55e00" linewidth 2 pointtype 5
set linetype 3 linecolor "#009e73" linewidth 2 pointtype 9
set linetype 4 linecolor "#cc79a7" linewidth 2 pointtype 13
set style line 9 linecolor "#444444" linewidth 1 dashtype 2
set grid linetype 1 linewidth 0.5 linecolor "#cccccc"
set key outside right top Left reverse
set pointsize 0.7
set samples 500
set label 1 "OpenAL Soft ".word(version, 3) at screen 0.99, 0.04 right textcolor "#666666" font ",8"
decibels(gain) = 20 * log10(gain)
clamp(x, low, high) = x < low ? low : x > high ? high : x

set output "distance.png"
set xlabel "Distance (m)"
set ylabel "Level (dB)"
plot [0:50] [-50:2] $inverse with lines title "inverse", \
  $linear with lines title "linear", \
  $custom with lines title "custom", \
  decibels(clamp(2 / x, 0, 1)) linestyle 9 title "2 m / distance"

set output "hrtf.png"
set xlabel "Azimuth (degrees to the right)"
set ylabel "Right over left (dB)"
set y2label "Right before left (ms)"
set xtics 45
set ytics nomirror
set y2tics 0.4
set y2range [-0.8:0.8]
set ytics 10
plot [-180:180] [-20:20] $hrtf using 1:2 with lines title "level", \
  $hrtf using 1:3 axes x1y2 with lines title "delay"
unset y2tics
unset y2label
set xtics autofreq
set ytics autofreq mirror

set output "doppler.png"
set xlabel "Speed toward the other (m/s)"
set ylabel "What 1,000 Hz becomes (Hz)"
plot [-250:250] [200:2400] $source title "sound moves", \
  $listener title "listener moves", \
  1000 * 343.3 / (343.3 - x) linestyle 9 title "formula", \
  1000 * (343.3 + x) / 343.3 linestyle 9 notitle

set output "reverb.png"
set xlabel "Time after the sound (s)"
set ylabel "Energy left (dB)"
plot [0:4] [-60:0] $room with lines title "room", \
  $hallway with lines title "hallway", \
  $cave with lines title "cave", \
  $hall with lines title "concert\\_hall", \
  for [preset in "$room $hallway $cave $hall"] preset using 1:(-60 * $1 / $3) \
    with lines linestyle 9 title (preset eq "$room" ? "decay\\_time" : "")

set output "wall.png"
set xlabel "Frequency (Hz)"
set ylabel "Change (dB)"
set logscale x
set xtics (50, 100, 200, 500, "1k" 1000, "2k" 2000, "5k" 5000, "10k" 10000, "20k" 20000)
plot [50:20000] [-55:0] $quarter with lines title "occlusion 0.25", \
  $half with lines title "0.5", \
  $whole with lines title "1"
