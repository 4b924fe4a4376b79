# Lock-out for a robot means the cabinet's isolator and the air supply, with any axis that can fall supported.
equipment: robot
name: Six-axis robot
type: articulated robot
aliases: [industrial robot, robot arm, cobot, manipulator]
includes: [monitoring]
phenomena:
  machining-vibration: {name: Abnormal vibration at the end effector during robot machining, type: vibration, scope: End effector, signal: [anomaly, high_vibration], aliases: [Robot vibrates or chatters while machining, Abnormal machining vibration at the end effector]}
  motion-vibration: {name: Abnormal vibration and noise while the robot moves, type: vibration, scope: Joint, signal: [anomaly, high_vibration, velocity_high], aliases: [Robot is noisy, Robot arm shakes or wobbles]}
  joint-current: {name: Robot joint current or torque is higher than usual, type: current, scope: Joint, signal: [anomaly, load_high, friction], cue: [current, torque, amps]}
  hot-joint: {name: Robot joint or its motor runs hot, type: heat, scope: Joint, signal: [anomaly, temperature_high], cue: [temperature, temp], aliases: [Robot overheats]}
  reducer-vibration: {name: Robot reducer vibrates at its mesh frequency, type: vibration, scope: Reducer, signal: [gear_wear, mesh, mesh_sidebands, mesh_harmonics]}
  joint-bearing-impacts: {name: Bearing impacts in a robot joint, type: vibration, scope: Joint, signal: [bearing_outer_race, bearing_inner_race, bearing_ball, bearing_cage, bearing_defect, outer_race_impacts, inner_race_impacts, ball_impacts, cage_rate, non_synchronous_impacts]}
  arm-rattle: {name: Robot arm rattles or knocks as if something is loose, type: vibration, scope: Link, signal: [looseness, harmonics]}
  tool-runout: {name: Robot's rotating tool vibrates once per revolution, type: vibration, scope: End effector, signal: [unbalance, bent_shaft, once_per_turn]}
  input-runout: {name: Robot joint vibrates once or twice per motor turn, type: vibration, scope: Servo motor, signal: [misalignment, bent_shaft, twice_per_turn]}
  servo-current: {name: Servo motor currents are unbalanced, type: current, scope: Servo motor, signal: [stator_winding, electrical, unbalanced_currents, twice_supply]}
  current-ripple: {name: Servo motor current ripples in step with its rotor, type: current, scope: Servo motor, signal: rotor_bar}
  poor-repeatability: {name: "Robot misses its taught points, by a different amount each time", type: accuracy, scope: Joint, aliases: [Robot has lost accuracy or repeatability]}
  position-offset: {name: "Robot is off position, always by the same amount", type: accuracy, scope: Motion controller, aliases: [Robot goes to the wrong position]}
  false-collision: {name: Robot stops on collision detection with nothing in its way, type: alarm, scope: Joint}
  arm-drops: {name: Robot arm sags or drops when the servos switch off, type: motion, scope: Brake}
  grease-leak: {name: Grease or oil leaks from a robot joint, type: leak, scope: Joint, aliases: [Robot leaks oil]}
  drops-parts: {name: Gripper drops parts or fails to pick them, type: output, scope: End effector}
  encoder-alarm: {name: Encoder or position feedback alarm on an axis, type: alarm, scope: Encoder}
  servo-alarm: {name: Servo amplifier trips with an alarm, type: alarm, scope: Servo amplifier}
  no-servo-on: {name: Robot's servos will not switch on, type: stop, scope: Safety circuit, aliases: [Robot does not move or start]}
  safety-stop: {name: Robot makes random safety stops with nobody near, type: stop, scope: Safeguards}
  dead-controller: {name: Robot controller does not power up or boot, type: stop, scope: Main computer}
  restarts: {name: Robot controller freezes or restarts by itself, type: stop, scope: Main computer}
  hot-cabinet: {name: Control cabinet overheats, type: heat, scope: Cabinet cooling}
  lost-signals: {name: Robot loses signals or communication, type: signal, scope: Inputs and fieldbus}
  vision-misses: {name: Camera fails to find or locate the part, type: output, scope: Vision}
  reducer-impact: {name: Robot reducer gives one sharp impact a turn, type: vibration, scope: Reducer, signal: [gear_tooth, blow_per_turn]}
  joint-friction: {name: Friction noise has risen in a robot joint, type: vibration, scope: Joint, signal: [lubrication, broadband_noise]}
  wrist-belt-rate: {name: Robot wrist vibrates at its belt's rate, type: vibration, scope: Wrist, signal: [belt, belt_rate, belt_slip]}
  arm-rubbing: {name: Something drags or rubs as a robot axis turns, type: vibration, scope: Joint, signal: rub}
  low-air: {name: Air pressure at the robot's tool is low, type: output, scope: End effector, signal: [pressure_low, flow_low]}
subsystems:
  Mechanical body:
    type: structure
    fault_defaults: {type: mechanical, scope: mechanical part}
    components:
      End effector:
        type: tool
        aliases: [flange, tool, spindle, TCP]
        parts:
          Tool head:
            about: {type: tool, function: Holds and drives the cutter, material: steel and carbide}
            Milling tool wear:
              symptom: Robot's cutter leaves burrs and a rough finish that worsen part by part
              sign: quality
              shows_as: [machining-vibration]
              may_show_as: [high-frequency-rise, middle-frequency-rise]
              cause: long use, impact or the wrong cutting data has blunted or chipped the edges
              check: Spindle load has crept up since the last tool change. Locked out, measure the flank wear; about 0.3 mm is a common limit.
              replace: Replace the worn tool, measure its length again, and set a tool life limit.
              risk: {severity: medium, occurrence: 8, urgency: within days}
            Tool head connection loose:
              symptom: Tool head rattles on the robot's wrist, and the depth of cut varies
              sign: play
              shows_as: [machining-vibration, arm-rattle]
              may_show_as: [tool-runout, poor-repeatability]
              cause: vibration, too little torque or fatigue has released the bolts or the clamp
              check: A new tool does not help. Locked out, push on the tool head with a dial gauge across the joint, and check the bolts' torque.
              maintain: Clean the faces, replace stretched bolts, tighten to torque, and check the tool centre point.
              risk: {severity: medium, occurrence: 7, urgency: within days}
            Robot's tool bent or unbalanced:
              symptom: Grinding disc or cutter on the robot wobbles and shakes the wrist even when spinning in free air
              sign: vibration
              shows_as: [tool-runout]
              cause: a crash, an unevenly worn disc or chips in the collet have put it off centre
              check: It vibrates without cutting. Locked out, measure the runout at the shank.
              replace: Clean the collet and fit a straight, balanced tool rated for the speed.
              risk: {severity: medium, occurrence: 6, urgency: now}
          Gripper jaws:
            about: {type: tool, function: Hold the workpiece, material: steel and polyurethane}
            Gripper pads worn:
              symptom: Part slips or twists in the fingers during fast moves although the jaws close fully
              also_called: [Parts slip out of the gripper]
              sign: output
              shows_as: [drops-parts]
              cause: the pads are polished, oily or worn below size
              check: Locked out, inspect the pads and measure the closed gap against the part.
              replace: Replace the pads as a pair and keep oil off them.
              risk: {severity: slight, occurrence: 7, urgency: within days}
            Gripper guides sticking:
              symptom: Gripper jaws jam, stick halfway or do not open and close evenly
              sign: motion
              may_show_as: [drops-parts]
              cause: chips or dried grease have packed the slides
              check: With the air vented and locked out, the jaws should slide by hand.
              maintain: Strip, clean and grease the guides, and replace scored ones.
              risk: {severity: slight, occurrence: 5, urgency: within days}
          Gripper cylinder:
            about: {type: actuator, function: Closes the jaws, material: aluminium and rubber}
            Gripper air pressure lost:
              symptom: Grip is weak or slow, and air hisses from the gripper or its valve
              sign: leak
              shows_as: [drops-parts, low-air]
              cause: a piston seal or valve leaks, or the regulator is set low
              check: Read the pressure at the tool while it grips. Steady flow from the valve's exhaust means that a seal is passing.
              replace: Vent the air, fit a seal kit or valve, and reset the regulator.
              risk: {severity: medium, occurrence: 6, urgency: within days}
          Suction cups:
            about: {type: tool, function: Lift by vacuum, material: rubber}
            Suction cups torn or vacuum filter blocked:
              symptom: Vacuum is weak or slow to build, and boxes or sheets fall off the cups
              sign: output
              shows_as: [drops-parts]
              cause: the lips have worn or split, or dust has choked the ejector
              check: Blank off the cups. Full vacuum then points to the cups; weak vacuum to the ejector, filter or hose.
              replace: Replace the cups and the filter, and clean the ejector's nozzle.
              risk: {severity: slight, occurrence: 6, urgency: within days}
          Welding torch:
            about: {type: tool, function: Feeds wire and gas to the arc, material: copper}
            Contact tip or liner worn:
              symptom: Arc is unstable, the wire feed stutters or burns back, and the weld wanders off the seam
              sign: quality
              cause: the wire has worn the tip oval or packed the liner with debris
              check: Locked out, look at the tip's bore and pull the wire through by hand for drag.
              replace: Replace the tip and liner, and check the torch neck in its jig.
              risk: {severity: slight, occurrence: 6, urgency: within days}
            Shielding gas blocked:
              symptom: Welds are porous, with pinholes, soot and heavy spatter
              sign: quality
              cause: spatter has closed the nozzle, or the gas hose leaks
              check: Measure the gas flow at the nozzle and compare it with the regulator's.
              maintain: Clean or replace the nozzle and diffuser, repair the hose, and service the reamer.
              risk: {severity: slight, occurrence: 5, urgency: within days}
      Tool changer:
        type: coupling
        parts:
          Changer lock:
            about: {type: fastening, function: Locks the tool to the arm, material: hardened steel}
            Tool changer lock worn:
              symptom: Robot's tool changer does not lock or release, or leaves a gap between its plates
              sign: play
              may_show_as: [poor-repeatability, arm-rattle]
              cause: the balls, cam or locating pins are dirty, dry or worn
              check: With the tool in its stand and locked out, inspect the cam and pins; check the lock pressure.
              maintain: Clean and grease the lock, replace worn pins, and reteach the docking point.
              risk: {severity: severe, occurrence: 4, urgency: now}
          Changer contacts:
            about: {type: electrical, function: Pass signals to the tool, material: plated brass}
            Tool changer pins dirty:
              type: electrical
              symptom: Tool is not recognised after a tool change until it is docked again
              sign: signal
              may_show_as: [lost-signals]
              cause: spring pins are stuck, burnt or coated
              check: Locked out, press each pin and see that it springs back to the same height.
              maintain: Clean or replace the pins, and switch tool power off before uncoupling.
              risk: {severity: slight, occurrence: 4, urgency: within days}
      Link:
        type: structure
        aliases: [connecting rod, arm, forearm]
        parts:
          Link bolts:
            about: {type: fastening, function: Join the links to the joints, material: alloy steel}
            Link bolts loose:
              symptom: Arm clicks on reversing, with fretting dust or broken paint marks at a bolted joint
              sign: play
              shows_as: [motion-vibration, arm-rattle, low-frequency-rise]
              may_show_as: [poor-repeatability]
              cause: vibration, a collision or wrong assembly has released their preload
              check: Locked out, look for moved witness marks and try each bolt with a torque wrench.
              maintain: Support the arm, fit new bolts of the specified grade to torque, and check the mastering.
              risk: {severity: medium, occurrence: 8, urgency: within days}
          Arm casting:
            about: {type: support, function: Carries the payload, material: cast iron or aluminium}
            Arm casting cracked:
              symptom: Crack or flaking paint line on the robot's arm after a hard crash
              sign: damage
              may_show_as: [position-offset]
              cause: a collision or long overload has cracked it near a flange
              check: Locked out, test the ribs and bolt flanges with dye penetrant.
              replace: Take the robot out of service and replace the casting; do not weld it. Recalibrate afterwards.
              risk: {severity: severe, occurrence: 1, urgency: now}
      Joint:
        type: joint
        aliases: [axis, shoulder, elbow, J, A]
        parts:
          Joint bearing:
            about: {type: support, function: Carries the joint's tilting load, material: bearing steel}
            Joint bearing loose:
              symptom: Robot joint rocks sideways, with tilting play when the arm is pushed
              sign: play
              shows_as: [motion-vibration, arm-rattle, poor-repeatability]
              may_show_as: [joint-bearing-impacts]
              cause: its seat or bolts have loosened, or wear has taken away the preload
              check: Locked out, push across the joint with a dial gauge on it. Tilt is the bearing; play in the direction of rotation is the reducer.
              maintain: Support the arm, tighten the bearing's seat and bolts, and replace the bearing if play remains.
              risk: {severity: medium, occurrence: 7, urgency: within days}
            Joint bearing brinelled:
              symptom: Robot joint feels notchy and bumps at the same angle on every pass
              sign: motion
              shows_as: [joint-bearing-impacts]
              may_show_as: [motion-vibration, joint-current]
              cause: a collision, or endless small movements in one place, has dented the races
              check: Sweep the axis slowly. The torque bumps repeat with the joint's angle, not with motor turns.
              replace: Support the arm and replace the bearing. Add a full sweep to the program to spread the grease.
              risk: {severity: medium, occurrence: 5, urgency: next planned stop}
          Joint seal:
            about: {type: sealing, function: Keeps grease in and dirt out, material: elastomer}
            Joint seal worn:
              symptom: Grease runs down the robot's arm from the gap between two links, and returns after wiping
              also_called: [Oil leaks from a robot axis]
              sign: leak
              shows_as: [grease-leak]
              cause: the lip has hardened or been cut by dust and chips
              check: Wipe it clean and look again after a shift. A thin film is normal; drips are not.
              replace: Support the arm, replace the seal and refill the lubricant.
              risk: {severity: slight, occurrence: 6, urgency: next planned stop}
          Hard stop:
            about: {type: support, function: Limits the joint's travel, material: steel and rubber}
            Hard stop damaged:
              symptom: Axis bangs at the end of its travel, and the stop's buffer is bent or split
              sign: damage
              cause: the axis ran into it because its software limit is set too wide
              check: Locked out, inspect the stop, and compare its angle with the software limit.
              replace: Replace the stop, which may not hold a second hit, and set the limit inside it.
              risk: {severity: severe, occurrence: 2, urgency: now}
      Wrist:
        type: joint
        parts:
          Wrist belt:
            about: {type: transmission, function: Drives a wrist axis, material: reinforced rubber}
            Wrist timing belt slack:
              symptom: Wrist lags and overshoots on reversing, with belt dust under the forearm cover
              sign: accuracy
              shows_as: [poor-repeatability, wrist-belt-rate]
              may_show_as: [motion-vibration]
              cause: the belt has worn or its motor has slid on the slots
              check: Locked out, pluck the belt and compare its frequency with the manual's.
              maintain: Support the wrist, tension or replace the belt, and master the axis.
              risk: {severity: medium, occurrence: 5, urgency: within days}
            Wrist belt jumped or broken:
              symptom: Wrist hangs limp or points the wrong way while its motor turns without an alarm
              sign: motion
              shows_as: [wrist-belt-rate]
              may_show_as: [position-offset, arm-drops]
              cause: a collision has stripped teeth or snapped the belt
              check: Locked out, take off the cover and inspect the teeth. The zero marks no longer meet.
              replace: Support the tool, replace the belt, and master the wrist axes.
              risk: {severity: severe, occurrence: 3, urgency: now}
          Wrist gears:
            about: {type: transmission, function: Turn the drive through the wrist, material: hardened steel}
            Wrist bevel gears worn:
              symptom: Tool can be wiggled by hand on axis 5 or 6, and the wrist clicks on reversing
              sign: play
              shows_as: [poor-repeatability]
              may_show_as: [reducer-vibration, arm-rattle]
              cause: a heavy tool or collisions have opened the backlash
              check: Locked out with the brakes on, measure the play at the flange against the manual's limit.
              replace: Reshim the gears or exchange the wrist, and check the tool's inertia against the rating.
              risk: {severity: medium, occurrence: 5, urgency: next planned stop}
            Coolant or water in the wrist:
              symptom: Wrist oil is milky or rusty, and the wrist stiffens in a wet cell
              sign: contamination
              shows_as: [joint-friction]
              may_show_as: [joint-current]
              cause: jets or coolant have passed the seals, or the purge air is off
              check: Locked out, drain a sample, and check the purge pressure if there is one.
              maintain: Replace the seals, flush and refill, and fit a protective cover.
              risk: {severity: medium, occurrence: 3, urgency: within days}
          Tool flange:
            about: {type: fastening, function: Locates the tool, material: steel}
            Flange dowel sheared:
              symptom: Tool has twisted on its mounting flange after a bump, though the robot's zero marks meet
              sign: accuracy
              shows_as: [position-offset]
              cause: a collision has sheared the pin or stretched its hole
              check: Locked out, take the tool off and inspect the dowel and the holes.
              replace: Fit a new dowel and bolts, and check the tool centre point.
              risk: {severity: medium, occurrence: 4, urgency: within days}
      Base:
        type: structure
        parts:
          Anchor bolts:
            about: {type: fastening, function: Fix the robot to the floor, material: steel}
            Robot anchor bolts loose:
              symptom: Whole robot rocks on its base or floor plate when axis 1 stops
              sign: play
              shows_as: [arm-rattle, poor-repeatability]
              may_show_as: [motion-vibration]
              cause: reversing loads have slackened the bolts or pulled the anchors
              check: Locked out, check their torque, and look for concrete dust and a gap under the plate.
              maintain: Tighten or reset the anchors, and check the work frames.
              risk: {severity: severe, occurrence: 4, urgency: now}
          Pedestal:
            about: {type: support, function: Raises the robot, material: welded steel}
            Pedestal too flexible:
              symptom: Robot and its riser sway slowly and keep swinging after each stop
              sign: vibration
              may_show_as: [motion-vibration]
              cause: the stand or floor is less stiff than the maker requires, or a weld has cracked
              check: Put an accelerometer on top of the pedestal. It rings at the same frequency as the tool.
              optimize: Brace or repair the pedestal, and lower the acceleration until then.
              risk: {severity: slight, occurrence: 3, urgency: next planned stop}
      Counterbalance:
        type: support
        aliases: [balancer]
        parts:
          Balancer spring:
            about: {type: support, function: Takes the arm's weight off axis 2, material: steel spring or gas cylinder}
            Counterbalance has lost force:
              symptom: Axis 2 overloads when the arm is stretched out, and the balancer's gauge reads low
              sign: current
              shows_as: [joint-current]
              may_show_as: [hot-joint, arm-drops]
              cause: gas has leaked or a spring has broken
              check: Axis 2's holding current is high at long reach and normal upright. Compare the pressure with the plate.
              replace: Secure the arm and have the unit recharged or exchanged. Never open it, because it stores energy even when locked out.
              risk: {severity: severe, occurrence: 3, urgency: within days}
          Balancer pivot:
            about: {type: support, function: Lets the balancer swing, material: bearing steel}
            Balancer pivot dry:
              symptom: Balancer creaks or squeaks as the shoulder moves, with rust at its eye
              sign: noise
              cause: its pivot bearings were missed in greasing
              check: Locked out, look for rust dust and play at both eyes.
              maintain: Grease the pivots. Replace worn ones by the maker's procedure, with the spring's force restrained.
              risk: {severity: medium, occurrence: 3, urgency: within days}
      Dress pack:
        type: cabling
        parts:
          Tool cables:
            about: {type: electrical, function: Carry power and signals to the tool, material: flexible copper}
            Dress pack cable broken:
              type: electrical
              symptom: Gripper or tool signals cut out only when the wrist is twisted into certain poses
              also_called: [Cable on the robot is worn or frayed]
              sign: signal
              shows_as: [lost-signals]
              cause: repeated bending and twisting has broken strands inside the jacket
              check: Locked out, test each core for continuity while flexing the cable.
              replace: Fit torsion-rated cable with enough slack for every pose.
              risk: {severity: medium, occurrence: 7, urgency: within days}
          Tool hoses:
            about: {type: sealing, function: Carry air and water to the tool, material: polyurethane}
            Dress pack hose chafed:
              symptom: Air or cooling water leaks from a rubbed or kinked hose along the robot's arm
              sign: leak
              may_show_as: [drops-parts, low-air]
              cause: the hose rubs on the arm or is bent below its radius
              check: Locked out, look for shiny patches and try them with leak spray.
              replace: Release the pressure, replace the hose and fit wear rings.
              risk: {severity: slight, occurrence: 5, urgency: within days}
          Retractor:
            about: {type: support, function: Takes up the dress pack's slack, material: spring steel}
            Dress pack snagging:
              symptom: Cable bundle pulls tight, wraps round the wrist or catches on the fixture
              sign: motion
              shows_as: [false-collision]
              may_show_as: [arm-rubbing]
              cause: a clamp has slipped or the retractor's spring has broken
              check: Watch the bundle through a slow cycle from outside the cell.
              maintain: Reset the clamps, replace the spring, and reduce the wrist's rotation in the program.
              risk: {severity: slight, occurrence: 5, urgency: within days}
      Linear track:
        type: transmission
        aliases: [seventh axis, rail]
        parts:
          Rack and pinion:
            about: {type: transmission, function: Drives the carriage, material: hardened steel}
            Track rack and pinion worn:
              symptom: Robot's seventh axis clunks on reversing and stops at different places from each direction
              sign: play
              may_show_as: [poor-repeatability]
              cause: the lubricator ran empty, or the pinion has backed out of mesh
              check: Locked out, measure the backlash at several places along the rack.
              maintain: Reset the mesh, replace a worn pinion, and refill the lubricator.
              risk: {severity: medium, occurrence: 3, urgency: next planned stop}
          Track carriage:
            about: {type: support, function: Guides the robot along the rail, material: bearing steel}
            Track guide blocks worn:
              symptom: Carriage grinds along the robot's track and scores the rail
              sign: noise
              cause: torn wipers have let grit into the blocks
              check: Locked out, inspect the rails and wipers, and measure the carriage's lift.
              replace: Replace the blocks, the wipers and any scored rail.
              risk: {severity: medium, occurrence: 2, urgency: next planned stop}
  Drive system:
    type: drive
    fault_defaults: {type: mechanical, scope: mechanical part}
    components:
      Reducer:
        type: reducer
        aliases: [RV, cycloidal, gearbox, joint, axis]
        parts:
          Reducer gears:
            about: {type: transmission, function: Multiply the motor's torque, material: hardened steel}
            Reducer gear wear:
              symptom: Robot axis has growing backlash and moves unevenly, with iron in its grease
              also_called: [Robot moves jerkily, Backlash or play in a robot joint]
              sign: play
              shows_as: [motion-vibration, reducer-vibration, poor-repeatability, middle-frequency-rise]
              may_show_as: [joint-current]
              cause: long service, overload or poor lubrication has worn the gears, discs and pins
              check: Locked out, measure lost motion with the brake on, and test the grease for iron against the maker's limit.
              replace: Support the arm, replace the reducer, and master the axis. Reduce the overload that wore it.
              risk: {severity: medium, occurrence: 6, urgency: next planned stop}
            Reducer damaged by a collision:
              symptom: Robot axis has knocked, crunched or locked up ever since a crash
              sign: noise
              shows_as: [reducer-vibration, reducer-impact]
              may_show_as: [false-collision, motion-vibration]
              cause: shock torque has chipped a tooth or broken a pin
              check: The torque trace shows sharp, regular spikes that began at the collision, and the grease holds chips.
              replace: Support the arm, replace the reducer, flush the cavity, and master the axis.
              risk: {severity: severe, occurrence: 3, urgency: now}
          Crankshaft bearings:
            about: {type: support, function: Drive the cycloid discs, material: bearing steel}
            Reducer crank bearings flaking:
              symptom: Robot's main axis growls and its torque ripples, with shiny flakes in the grease
              sign: noise
              shows_as: [joint-bearing-impacts]
              may_show_as: [reducer-vibration, joint-current, hot-joint]
              cause: the needle rollers have reached their fatigue life under hard acceleration
              check: Run the axis at constant speed, and compare its torque ripple with an earlier trace or a sister robot.
              replace: Support the arm and replace the reducer before it seizes.
              risk: {severity: severe, occurrence: 4, urgency: within days}
          Reducer grease:
            about: {type: lubrication, function: Lubricates the reducer, material: grease or oil}
            Reducer grease degraded or low:
              symptom: Robot's grease comes out black, thick or burnt, and the joint's friction is up in both directions
              sign: contamination
              shows_as: [joint-current, hot-joint, joint-friction, high-frequency-rise]
              may_show_as: [reducer-vibration, motion-vibration]
              cause: the change is overdue, heat has aged it, or it has leaked away
              check: Compare friction torque at the same speed and temperature with earlier runs. Locked out, take a sample.
              maintain: Exchange the specified grease with the outlet open, and release the residual pressure.
              risk: {severity: medium, occurrence: 7, urgency: within days}
            Reducer grease cold:
              symptom: Robot is stiff and trips on cold mornings or after a weekend, then runs well once warm
              sign: alarm
              shows_as: [false-collision]
              may_show_as: [joint-current]
              cause: cold grease raises the friction above what the controller expects
              check: The torque falls back to normal within the first half hour.
              optimize: Run a warm-up program at reduced speed after long stops.
              lock_out: no
              risk: {severity: slight, occurrence: 5, urgency: next planned stop}
            Reducer overpressurised in greasing:
              symptom: Grease pushes out of a robot joint straight after it was serviced
              sign: leak
              shows_as: [grease-leak]
              cause: it was pumped in too fast or with the outlet plugged
              check: Locked out and cool, ease the outlet plug open behind a rag. Grease spurts if pressure remains.
              maintain: Vent the cavity as the manual says, and replace any seal that was pushed out.
              risk: {severity: slight, occurrence: 4, urgency: within days}
          Input pinion:
            about: {type: transmission, function: Joins the motor to the reducer, material: hardened steel}
            Input pinion loose or off centre:
              symptom: Robot axis whines or ticks once per motor turn since its motor was changed
              sign: noise
              shows_as: [input-runout]
              may_show_as: [reducer-vibration]
              cause: the pinion's bolt or key is loose, or the motor is not seated on its spigot
              check: With the arm supported and locked out, remove the motor and measure the pinion's runout.
              maintain: Refit the pinion to torque, seat the motor squarely, and master the axis.
              risk: {severity: medium, occurrence: 4, urgency: within days}
      Strain-wave gear:
        type: reducer
        aliases: [harmonic drive, wrist, joint]
        parts:
          Flexspline:
            about: {type: transmission, function: Flexes to mesh with the circular spline, material: alloy steel}
            Flexspline teeth worn:
              symptom: Harmonic drive shudders at twice the motor speed, and the tool's path is wavy
              sign: vibration
              shows_as: [reducer-vibration]
              may_show_as: [poor-repeatability, motion-vibration]
              cause: starved or aged grease has let the fine teeth wear
              check: The ripple at 2 × input speed has grown in the motor's current. Locked out, measure lost motion.
              replace: Support the arm, replace the gear as a matched set, and master the axis.
              risk: {severity: medium, occurrence: 5, urgency: next planned stop}
            Flexspline cracked:
              symptom: Small robot's joint has gone springy or turns freely although its brake holds the motor
              sign: motion
              shows_as: [reducer-impact]
              may_show_as: [arm-drops, poor-repeatability]
              cause: repeated peak torque has fatigued the cup or a tooth root
              check: With the arm supported and locked out, the link moves while the encoder's count stays still.
              replace: Keep people clear, since the brake no longer holds the link. Replace the gear set.
              risk: {severity: severe, occurrence: 2, urgency: now}
          Wave generator:
            about: {type: transmission, function: Deflects the flexspline, material: bearing steel}
            Wave generator bearing worn:
              symptom: Harmonic drive rasps and heats, with a pitch that follows the motor's speed
              sign: noise
              shows_as: [joint-bearing-impacts]
              may_show_as: [hot-joint, reducer-vibration]
              cause: its thin flexing races have reached their fatigue life
              check: Look for envelope peaks with sidebands at 2 × input speed, and compare the hours with the rated life.
              replace: Support the arm and replace the gear set.
              risk: {severity: medium, occurrence: 4, urgency: within days}
          Circular spline:
            about: {type: transmission, function: Is the fixed ring gear, material: ductile iron}
            Strain-wave gear ratcheted:
              symptom: Harmonic drive jumped teeth with a bang in an emergency stop, and now runs lumpy and off its zero mark
              sign: accuracy
              shows_as: [input-runout]
              may_show_as: [position-offset, reducer-vibration]
              cause: torque past the ratcheting limit has left the teeth meshing off centre (dedoidal)
              check: The motor's torque now varies strongly within each turn, and the zero marks do not meet.
              replace: Support the arm and replace the gear set; remastering alone hides the damage.
              risk: {severity: severe, occurrence: 2, urgency: now}
      Servo motor:
        type: motor
        aliases: [joint, axis]
        parts:
          Motor bearing:
            about: {type: support, function: Carries the motor's rotor, material: bearing steel}
            Servo motor bearing damaged:
              symptom: Servo motor whines or grinds, louder the faster the axis moves
              also_called: [Grinding or squealing noise from a robot joint]
              sign: noise
              shows_as: [motion-vibration, joint-bearing-impacts, impulsive]
              may_show_as: [hot-joint, high-frequency-rise, middle-frequency-rise]
              cause: its grease has aged, or the shaft was struck in fitting
              check: Vibration is highest on the motor's body, at frequencies that are not whole multiples of its speed.
              replace: Support the arm, since the brake comes off with the motor. Exchange the motor and master the axis.
              risk: {severity: medium, occurrence: 5, urgency: next planned stop}
          Servo winding:
            about: {type: electrical, function: Makes the motor's torque, material: enamelled copper}
            Servo winding shorted:
              type: electrical
              scope: electrical system
              symptom: Servo motor smells burnt, cogs, and trips on overcurrent or earth fault as soon as it is enabled
              also_called: [Smoke from the robot]
              sign: smell
              shows_as: [servo-current, servo-alarm]
              may_show_as: [hot-joint]
              cause: heat or coolant has broken down its insulation
              check: Locked out and unplugged from the amplifier, compare the three phase resistances and test the insulation to earth.
              replace: Support the arm, exchange the motor, and test its cable before switching on.
              risk: {severity: severe, occurrence: 4, urgency: now}
            Servo motor worked past its duty:
              type: software
              scope: electrical system
              symptom: Servo overheat or overload alarm comes after hours of running, since the cycle was sped up
              sign: heat
              shows_as: [hot-joint]
              may_show_as: [joint-current]
              cause: the cycle's RMS torque is above the motor's continuous rating
              check: Read the axis duty on the controller. It cools when the override is lowered.
              optimize: Lower the acceleration, wait in a folded pose, or add the maker's motor fan.
              lock_out: no
              risk: {severity: medium, occurrence: 6, urgency: within days}
          Rotor magnets:
            about: {type: electrical, function: Give the rotor its field, material: neodymium alloy}
            Servo magnets weakened:
              type: electrical
              scope: electrical system
              symptom: Axis has been weak and needs more current for the same load since its motor overheated
              sign: current
              shows_as: [current-ripple]
              may_show_as: [joint-current, hot-joint]
              cause: heat or a current surge has partly demagnetised the rotor
              check: Holding current is up while friction is not. On a bench, back EMF is below the data sheet's.
              replace: Support the arm, exchange the motor, and remove the cause of the overheating.
              risk: {severity: medium, occurrence: 2, urgency: next planned stop}
          Motor shaft seal:
            about: {type: sealing, function: Keeps reducer grease out of the motor, material: elastomer}
            Grease inside the servo motor:
              symptom: Oil or grease seeps from the servo motor's body or its encoder cover
              sign: leak
              shows_as: [grease-leak]
              may_show_as: [arm-drops, encoder-alarm]
              cause: its shaft seal has failed, so that lubricant can reach the brake and the encoder
              check: Locked out, look for oil in the motor's connectors. Run the brake test with the cell empty.
              replace: Support the arm and replace the motor and its seal.
              risk: {severity: severe, occurrence: 3, urgency: now}
      Brake:
        type: brake
        parts:
          Brake disc:
            about: {type: braking, function: Holds the axis without power, material: friction lining}
            Holding brake worn:
              symptom: Robot creeps down overnight, fails its brake test or takes longer to stop in an emergency
              also_called: [Robot's brake slips or does not hold, Arm falls when the power is off]
              sign: motion
              shows_as: [arm-drops]
              cause: many emergency stops have worn or glazed the lining
              check: With the cell empty, run the brake test, or log the axis position with the servos off.
              replace: Keep people from under the arm, support it, and replace the brake or the motor.
              risk: {severity: severe, occurrence: 6, urgency: now}
          Brake coil:
            about: {type: electrical, function: Releases the brake, material: copper}
            Brake not releasing:
              type: electrical
              scope: electrical system
              symptom: No click from the brake at servo on, and the axis drags, smells hot or will not move
              also_called: [One robot axis is stuck]
              sign: motion
              shows_as: [joint-current, hot-joint, arm-rubbing]
              may_show_as: [false-collision, servo-alarm]
              cause: its coil, relay or wire has failed, or the release voltage is low
              check: Listen for the click. Locked out, measure the coil's resistance through the cable.
              replace: Support the arm, repair the circuit, and replace a brake that has been dragged.
              risk: {severity: severe, occurrence: 4, urgency: now}
      Servo amplifier:
        type: drive
        parts:
          Power stage:
            about: {type: electrical, function: Switches the motor's current, material: silicon}
            Amplifier power module failed:
              type: electrical
              scope: electrical system
              symptom: Overcurrent or IGBT alarm on one axis stays even with its motor unplugged
              sign: alarm
              shows_as: [servo-alarm]
              may_show_as: [no-servo-on, servo-current]
              cause: heat cycling or a short in the motor circuit has destroyed a transistor
              check: Locked out and with the DC link proved discharged, diode-test each output against the link.
              replace: Test the motor and cable for shorts, then replace the amplifier.
              risk: {severity: severe, occurrence: 4, urgency: now}
            Amplifier current sensor drifted:
              type: electrical
              scope: electrical system
              symptom: Servo torque ripples once per electrical cycle, and a current offset shows with the motor off
              sign: current
              shows_as: [servo-current]
              may_show_as: [current-ripple]
              cause: age or heat has shifted one phase's current measurement
              check: The ripple follows the amplifier when two like amplifiers are exchanged.
              replace: Run the offset calibration if there is one; otherwise replace the amplifier once its DC link is discharged.
              risk: {severity: slight, occurrence: 2, urgency: next planned stop}
          DC link capacitors:
            about: {type: electrical, function: Smooth the DC bus, material: aluminium electrolytic}
            DC link capacitors aged:
              type: electrical
              scope: electrical system
              symptom: DC bus undervoltage alarm when several axes accelerate, with bulging capacitors
              sign: alarm
              shows_as: [servo-alarm]
              cause: years of heat have dried them out
              check: The mains stay steady while the logged bus voltage dips and ripples.
              replace: Prove the link discharged, then replace the capacitor unit or the amplifier.
              risk: {severity: medium, occurrence: 3, urgency: within days}
          Braking resistor:
            about: {type: electrical, function: Burns off braking energy, material: resistance wire}
            Braking resistor open or overheated:
              type: electrical
              scope: electrical system
              symptom: Overvoltage or regeneration alarm when the robot slows down hard
              sign: alarm
              shows_as: [servo-alarm]
              cause: it has burnt out, lost its cooling, or is too small for the cycle
              check: Locked out, cool and discharged, compare its resistance with its label.
              replace: Replace the resistor, clean its air path, and soften the decelerations.
              risk: {severity: medium, occurrence: 4, urgency: within days}
      Arm harness:
        type: cabling
        parts:
          Motor power cable:
            about: {type: electrical, function: Feeds the motors through the arm, material: flexible copper}
            Motor cable broken inside the arm:
              type: electrical
              scope: electrical system
              symptom: Axis jerks and trips on a phase or following error, always in the same pose
              sign: alarm
              shows_as: [servo-alarm]
              may_show_as: [servo-current]
              cause: millions of twists have broken a conductor or worn through its insulation
              check: Park in that pose, lock out, and test continuity and insulation while flexing the harness.
              replace: Replace the harness, routed and greased as the manual shows.
              risk: {severity: severe, occurrence: 5, urgency: within days}
          Base connectors:
            about: {type: electrical, function: Join the arm to the cabinet, material: plated copper}
            Base connector wet or loose:
              type: electrical
              scope: electrical system
              symptom: Several axes alarm at once after washdown or when the floor cable is moved
              sign: alarm
              may_show_as: [servo-alarm, encoder-alarm]
              cause: a latch is open, a pin is pushed back, or liquid has corroded the contacts
              check: Locked out, open the plugs and look for moisture, green pins and burn marks.
              maintain: Dry the plugs, replace damaged pins and gaskets, and protect the floor cable.
              risk: {severity: medium, occurrence: 3, urgency: within days}
  Control system:
    type: control
    fault_defaults: {type: software, scope: control system}
    components:
      Motion controller:
        type: controller
        parts:
          Control program:
            about: {type: software, function: Sets the path and the process parameters}
            Process program problem:
              symptom: Robot chatters and marks the surface at the same place in the cut, even with a new tool
              sign: quality
              shows_as: [machining-vibration]
              may_show_as: [past-limit]
              cause: the depth of cut, feed, spindle speed or posture asks for more stiffness than the arm has
              check: Halve the depth of cut or shift the spindle speed by a tenth. The vibration goes, and an air cut is smooth.
              optimize: Rework the process program with lighter cuts, a stable speed and a less stretched posture, and prove it on a test piece.
              lock_out: no
              risk: {severity: medium, occurrence: 9, urgency: within days}
            Path through a singularity:
              symptom: Wrist suddenly flips or spins very fast, or the robot stops with a speed error in a straight move
              sign: motion
              cause: axes 4 and 6 line up as axis 5 passes through zero
              check: Read axis 5 where it happens. It is within a few degrees of zero.
              optimize: Use a joint move there, tilt the tool, or move the fixture.
              lock_out: no
              risk: {severity: slight, occurrence: 5, urgency: within days}
            Points too close or not blended:
              symptom: Robot stutters or pauses at every point, and the cycle time is long
              also_called: [Robot runs slower than usual]
              sign: motion
              cause: exact stops or very short segments keep it from reaching speed
              check: The speed trace falls to zero at programmed points, and does so in the simulator too.
              optimize: Blend the points that need no stop, and thin out dense paths.
              lock_out: no
              risk: {severity: slight, occurrence: 4, urgency: next planned stop}
            Program waits on a handshake:
              symptom: Robot hangs mid-cycle waiting for the PLC, with no alarm
              sign: stop
              cause: each side waits for the other, or a short pulse was missed
              check: Read the line on which it waits, and that signal's state on both sides.
              optimize: Hold each signal until it is acknowledged, and add a timeout. Clear the cell first, since it moves once the signal comes.
              lock_out: no
              risk: {severity: slight, occurrence: 5, urgency: within days}
            Target outside the joint limits:
              symptom: Robot stops with an axis limit, overtravel or position not reachable error
              sign: alarm
              cause: an offset or the wrong wrist configuration puts a point beyond an axis's range
              check: Compare the target's joint angles, with its offsets, against the limits.
              optimize: Jog back inside the range, reteach the point, and bound the offsets.
              lock_out: no
              risk: {severity: slight, occurrence: 5, urgency: within days}
          Payload data:
            about: {type: software, function: Tells the controller what it carries}
            Payload data wrong:
              symptom: Protective stops and overshoot began when a different gripper or heavier part was fitted
              sign: alarm
              shows_as: [false-collision]
              may_show_as: [joint-current, motion-vibration]
              cause: the mass, centre of gravity or inertia in the controller is not that of the real load
              check: Weigh the tool and part, or run the load identification, and compare with the active payload.
              optimize: Enter the right data, and switch payload at each pick and place.
              lock_out: no
              risk: {severity: medium, occurrence: 7, urgency: within days}
            Robot overloaded:
              type: mechanical
              symptom: Wrist axes run near their torque limit and lag whenever the heavy part is carried
              sign: current
              shows_as: [joint-current, past-limit]
              may_show_as: [hot-joint]
              cause: the load's mass, moment or inertia is outside the robot's load diagram
              check: The current is normal without the part. Put the real load into the maker's load check.
              optimize: Lighten the tool or bring its centre of gravity nearer the flange.
              risk: {severity: medium, occurrence: 5, urgency: within days}
          Servo parameters:
            about: {type: software, function: Tune the position loops}
            Servo gains too high:
              symptom: Axis buzzes, hunts or oscillates while standing still, and is quiet with the brakes on
              also_called: [Robot shakes at standstill]
              sign: vibration
              may_show_as: [motion-vibration]
              cause: changed gains or filters excite a resonance of the arm
              check: The frequency does not change with speed. Compare the parameters with the last good backup.
              optimize: Restore the maker's gains and filters.
              lock_out: no
              risk: {severity: medium, occurrence: 3, urgency: within days}
            Collision detection too sensitive:
              symptom: Collision alarm comes on each intended contact or hard acceleration
              sign: alarm
              shows_as: [false-collision]
              cause: its threshold is below the process's normal forces
              check: With the payload confirmed, the disturbance torque is as it always was and only just passes the limit.
              optimize: Adjust it for that move only. On a collaborative robot, repeat the risk assessment first.
              lock_out: no
              risk: {severity: slight, occurrence: 4, urgency: next planned stop}
          Tool and work frames:
            about: {type: software, function: Relate the program to the cell}
            Tool centre point wrong:
              symptom: Tool tip swings away from a fixed point when the robot rotates about it
              sign: accuracy
              shows_as: [position-offset]
              cause: the tool was bent or replaced without measuring its TCP again
              check: Reorient about a fixed spike. The tip should stay on it.
              optimize: Straighten or replace the tool, and measure the TCP again instead of touching up points.
              lock_out: no
              risk: {severity: medium, occurrence: 6, urgency: within days}
            Work frame shifted:
              symptom: All points on one fixture are shifted the same way, while other stations are right
              sign: accuracy
              shows_as: [position-offset]
              cause: the fixture was moved, or the wrong user frame is active
              check: Drive to the frame's reference points and measure the miss.
              optimize: Have the fixture secured, and teach the frame again.
              lock_out: no
              risk: {severity: medium, occurrence: 5, urgency: within days}
          Mastering data:
            about: {type: software, function: Holds each axis's zero}
            Axis mastering wrong:
              symptom: Home position is off and the zero marks do not line up, after a crash or a motor change
              sign: accuracy
              shows_as: [position-offset]
              cause: the axis was not calibrated again, or its revolution counter was set a turn out
              check: Drive slowly to the zero position and look at each axis's marks.
              optimize: Master the axis with the maker's tool, and prove the programs at low speed.
              lock_out: no
              risk: {severity: medium, occurrence: 6, urgency: now}
      Main computer:
        type: controller
        parts:
          Processor board:
            about: {type: control, function: Runs the controller, material: circuit board}
            Processor board failing:
              type: electrical
              symptom: Controller crashes with watchdog or memory parity errors, whatever the program
              also_called: [Robot controller keeps freezing or rebooting]
              sign: alarm
              shows_as: [restarts]
              may_show_as: [dead-controller]
              cause: heat or age has damaged the processor or its memory
              check: Rule out the supply voltage and cabinet temperature, then read the board's status lights.
              replace: Take a backup, replace the board with antistatic care, and restore it.
              risk: {severity: severe, occurrence: 3, urgency: within days}
          System storage:
            about: {type: control, function: Holds the system and programs, material: flash memory}
            System disk corrupt:
              symptom: Controller is stuck on its boot screen or reports corrupt files after a power cut
              sign: stop
              shows_as: [dead-controller]
              cause: power was lost during a write, or the card has worn out
              check: It boots from the recovery medium.
              replace: Fit a new card or disk, restore the latest image, and verify the mastering.
              risk: {severity: severe, occurrence: 4, urgency: now}
            Controller memory full:
              symptom: Programs will not save or load, and the pendant's menus are slow
              sign: alarm
              may_show_as: [restarts]
              cause: logs and old programs have filled the storage
              check: Read the free space on the system page.
              maintain: Back up, delete what is unused, and limit logging.
              lock_out: no
              risk: {severity: slight, occurrence: 3, urgency: within days}
          System software:
            about: {type: software, function: Runs motion and options}
            Software versions do not match:
              symptom: Version or configuration errors appear after a firmware update, restore or board swap
              sign: alarm
              may_show_as: [dead-controller, no-servo-on]
              cause: a board's firmware or a backup belongs to another release or robot
              check: Compare the versions and serial numbers with the release notes.
              optimize: Install matching versions, or go back to the last image.
              lock_out: no
              risk: {severity: medium, occurrence: 3, urgency: within days}
          Memory battery:
            about: {type: electrical, function: Keeps memory and clock without power, material: lithium cell}
            Controller battery flat:
              type: electrical
              symptom: Controller forgets its programs, settings or date whenever it is switched off
              sign: alarm
              cause: the memory backup battery is past its life
              check: Look for a battery warning in the log, and for the date of the last change.
              replace: Take a backup before switching off, and change the battery within the time that the manual allows.
              risk: {severity: medium, occurrence: 4, urgency: within days}
      Teach pendant:
        type: interface
        parts:
          Pendant screen:
            about: {type: interface, function: Shows and takes commands, material: glass}
            Pendant screen or keys damaged:
              type: electrical
              symptom: Teach pendant's touch screen is cracked, dim or does not respond, or its buttons stick
              sign: damage
              cause: it was dropped, or spatter and wear have damaged the panel
              check: Recalibrate the touch panel, then try a spare pendant.
              replace: Exchange the pendant, and test its emergency stop and enabling switch.
              risk: {severity: slight, occurrence: 5, urgency: within days}
          Pendant cable:
            about: {type: electrical, function: Joins the pendant to the cabinet, material: flexible copper}
            Pendant cable damaged:
              type: electrical
              symptom: Teach pendant goes blank, flickers or disconnects when its cable is moved
              sign: signal
              shows_as: [safety-stop]
              cause: it has been run over, kinked or pulled at the gland
              check: With the servos off, flex it along its length and watch the screen.
              replace: Replace the cable and hang it on a reel. Do not splice it, since it carries the emergency stop.
              risk: {severity: medium, occurrence: 6, urgency: within days}
          Enabling switch:
            about: {type: safety, function: Allows motion in manual mode}
            Enabling switch worn:
              type: electrical
              symptom: Robot will not jog, or drops out in teach mode, although the deadman is held
              sign: stop
              shows_as: [no-servo-on]
              cause: one of its two channels no longer closes in the middle position
              check: Watch both channels on the safety status page while pressing it. Automatic mode is unaffected.
              replace: Replace the switch and test all three positions. Never bridge it.
              risk: {severity: severe, occurrence: 4, urgency: now}
      Inputs and fieldbus:
        type: communication
        parts:
          I/O module:
            about: {type: electrical, function: Switches valves and reads sensors, material: circuit board}
            Output channel failed:
              type: electrical
              symptom: Output shows on at the pendant, but the solenoid valve does not switch
              sign: signal
              shows_as: [lost-signals]
              cause: a short or an unsuppressed coil has destroyed the output
              check: Compare the voltage at the terminal with its displayed state; locked out, measure the coil.
              replace: Clear the short, replace the module, and fit a suppressor to the coil.
              risk: {severity: medium, occurrence: 4, urgency: within days}
          Fieldbus cable:
            about: {type: electrical, function: Links the robot to the PLC, material: screened cable}
            Fieldbus cable or connector faulty:
              type: electrical
              symptom: Profinet, Ethernet or DeviceNet link to the PLC drops out and times out at random
              also_called: [Robot keeps losing its network connection]
              sign: signal
              shows_as: [lost-signals]
              cause: a plug, screen or terminator is damaged, or the cable lies beside power cables
              check: Read each port's error counters. They rise on the bad segment.
              replace: Replace that segment, bond its screen, and route it away from power.
              risk: {severity: medium, occurrence: 6, urgency: within days}
          Network settings:
            about: {type: software, function: Address the robot on the network}
            Network address or mapping wrong:
              symptom: PLC cannot connect to the robot at all since a device was added or replaced, though the link light is on
              sign: signal
              shows_as: [lost-signals]
              cause: an IP address is used twice, or the device name or data size differs between the two sides
              check: Compare address, name and input and output sizes on both sides.
              optimize: Correct the settings, and prove every signal before running.
              lock_out: no
              risk: {severity: medium, occurrence: 4, urgency: within days}
      Safety controller:
        type: safety
        parts:
          Safe zones:
            about: {type: software, function: Limit position and speed}
            Path touches a safe zone:
              symptom: Zone or safe speed violation stops the robot at the same point of the cycle
              sign: stop
              may_show_as: [safety-stop]
              cause: a changed path or tool model reaches the monitored boundary
              check: The safety log names the zone. View the tool's model against it.
              optimize: Move or slow the path. Only an authorised person may change a zone, and must validate it.
              lock_out: no
              risk: {severity: medium, occurrence: 4, urgency: within days}
            Safety checksum not confirmed:
              symptom: Safety configuration or checksum error blocks automatic mode after a restore or remastering
              sign: alarm
              shows_as: [no-servo-on]
              cause: the safety parameters differ from those that were validated
              check: Compare the checksum with the one in the cell's validation record.
              optimize: Have an authorised person restore and validate the configuration.
              lock_out: no
              risk: {severity: medium, occurrence: 3, urgency: within days}
  Perception system:
    type: perception
    fault_defaults: {type: electrical, scope: sensing system}
    components:
      Encoder:
        type: sensor
        aliases: [resolver, pulse coder]
        parts:
          Encoder disc:
            about: {type: sensing, function: Measures the motor's angle, material: glass}
            Encoder dirty or damaged:
              symptom: Axis twitches or jumps, with pulse count errors in any pose
              also_called: [Robot jitters or moves unexpectedly]
              sign: alarm
              shows_as: [encoder-alarm]
              may_show_as: [poor-repeatability]
              cause: oil, dust or a shock has spoiled the code disc
              check: The alarm stays with the motor when a test cable is used.
              replace: Replace the encoder or the motor, with the arm supported, and master the axis.
              risk: {severity: severe, occurrence: 4, urgency: now}
          Encoder coupling:
            about: {type: transmission, function: Joins the encoder to the shaft}
            Encoder coupling slipping:
              type: mechanical
              symptom: One axis drifts further off position every day in the same direction, with no alarm
              also_called: [Robot's position drifts over time]
              sign: accuracy
              may_show_as: [poor-repeatability, position-offset]
              cause: its clamp is loose or its coupling has cracked
              check: The zero marks move apart again after mastering, although there is no backlash.
              replace: Replace the coupling, set the commutation as the maker says, and master the axis.
              risk: {severity: severe, occurrence: 2, urgency: now}
          Encoder battery:
            about: {type: electrical, function: Keeps the turn count without power, material: lithium or alkaline cell}
            Encoder battery flat:
              symptom: Robot has lost its position or home after being powered off, with a low battery alarm
              sign: alarm
              shows_as: [encoder-alarm]
              cause: the backup cells ran down, so that the turn counts were lost
              check: Several axes alarm together at power-up, and the log holds earlier battery warnings.
              replace: Secure the cell against motion and change the cells as the manual says (many robots need control power on). Master any axis that lost its count.
              lock_out: no
              risk: {severity: medium, occurrence: 7, urgency: within days}
          Encoder cable:
            about: {type: electrical, function: Carries position feedback, material: screened cable}
            Encoder cable or screen broken:
              symptom: Encoder communication errors come and go as the arm bends
              sign: signal
              shows_as: [encoder-alarm]
              cause: flexing has broken a core or the screen
              check: With the servos off, flex the cable and watch the error counter.
              replace: Replace the cable and check the mastering, since it may carry the battery supply.
              risk: {severity: medium, occurrence: 6, urgency: within days}
      Force sensor:
        type: sensor
        parts:
          Strain gauges:
            about: {type: sensing, function: Measure force and torque, material: silicon on steel}
            Force sensor drifting:
              symptom: Force reading creeps with no load, and the robot presses too hard or floats away in hand guiding
              sign: signal
              may_show_as: [false-collision]
              cause: warm-up or a pulling cable shifts its zero
              check: The offset follows temperature, and zeroing removes it.
              optimize: Zero it in free air before each contact, after it has warmed up.
              lock_out: no
              risk: {severity: slight, occurrence: 4, urgency: within days}
          Sensor body:
            about: {type: sensing, function: Flexes under load, material: steel}
            Force sensor overloaded:
              type: mechanical
              symptom: Force or torque sensor is saturated or has a large fixed offset since a crash
              sign: signal
              cause: an impact has bent its flexures for good
              check: A known weight reads wrongly in several orientations.
              replace: Replace or recalibrate it, and limit the approach speed.
              risk: {severity: medium, occurrence: 2, urgency: within days}
      Vision:
        type: sensor
        aliases: [camera]
        parts:
          Lens:
            about: {type: sensing, function: Forms the image, material: glass}
            Lens dirty or out of focus:
              type: mechanical
              symptom: Camera image is blurry, foggy or spotted
              sign: quality
              shows_as: [vision-misses]
              cause: mist or spatter coats the window, or the focus ring has turned
              check: Compare a live image with the one saved at set-up.
              maintain: Clean or replace the window and lock the rings. Recalibrate if the focus was moved.
              risk: {severity: slight, occurrence: 7, urgency: within days}
          Lighting:
            about: {type: electrical, function: Lights the scene}
            Vision lighting changed:
              symptom: Image is too dark or has glare, and detection fails at certain times of day
              sign: quality
              shows_as: [vision-misses]
              cause: the lamp has dimmed, or sunlight reaches the scene
              check: Compare the brightness of good and failed images.
              replace: Replace the lamp, shroud the station, and fit a filter matched to the light.
              risk: {severity: slight, occurrence: 5, urgency: within days}
          Camera bracket:
            about: {type: fastening, function: Fixes the camera's pose, material: aluminium}
            Camera moved since calibration:
              type: mechanical
              symptom: Camera finds the part, but the robot picks beside it by a steady offset
              sign: accuracy
              shows_as: [vision-misses]
              may_show_as: [position-offset]
              cause: a knock has shifted the bracket, so that the hand-eye calibration is wrong
              check: Taught points are right, but a fixed target is measured in a new place.
              maintain: Tighten and pin the bracket, then calibrate again.
              risk: {severity: medium, occurrence: 4, urgency: within days}
      Tool sensors:
        type: sensor
        parts:
          Part-present switch:
            about: {type: sensing, function: Confirms the grip}
            Proximity switch out of adjustment:
              symptom: Robot reports no part or gripper not closed although it is holding the part
              sign: signal
              may_show_as: [lost-signals]
              cause: the switch has slid, or chips cover its face
              check: Watch its light while the gripper cycles.
              maintain: Clean it, set its gap and lock it.
              risk: {severity: slight, occurrence: 6, urgency: within days}
          Crash protector:
            about: {type: safety, function: Lets the tool give way in a collision, material: steel}
            Crash protector not reseating:
              type: mechanical
              symptom: Torch mount's shock sensor stays tripped or the tool sits crooked after a bump
              sign: alarm
              may_show_as: [false-collision, position-offset]
              cause: its seat is dirty or worn, or its spring or air pressure is weak
              check: Locked out, deflect the tool by hand. It should snap back to the same place.
              maintain: Clean or replace the seat, restore the preload, and check the TCP.
              risk: {severity: slight, occurrence: 3, urgency: within days}
      Safeguards:
        type: safety
        parts:
          Light curtain:
            about: {type: safety, function: Detects a person entering, aliases: [laser scanner]}
            Light curtain or scanner dirty or misaligned:
              symptom: Light curtain or area scanner trips with nothing in its field
              also_called: [Robot stops for no reason]
              sign: stop
              shows_as: [safety-stop]
              cause: dust, weld flash or a knocked bracket weakens its beams
              check: Read its signal strength display and its log.
              maintain: Clean and align it, and prove it with the test rod. Never mute or bridge it.
              risk: {severity: medium, occurrence: 6, urgency: within days}
          Gate switch:
            about: {type: safety, function: Detects an open gate}
            Gate interlock misaligned:
              type: mechanical
              symptom: Fence open or guard door alarm shows while the gate is shut
              sign: alarm
              shows_as: [safety-stop, no-servo-on]
              cause: the gate has sagged, so that the actuator barely meets the switch
              check: Shake the closed gate while watching both channels.
              maintain: Rehang the gate, align or replace the switch, and test the stop. Never defeat it.
              risk: {severity: medium, occurrence: 6, urgency: within days}
  Control cabinet:
    type: power
    fault_defaults: {type: electrical, scope: electrical system}
    components:
      Mains input:
        type: power
        parts:
          Main breaker:
            about: {type: electrical, function: Isolates and protects the cabinet}
            Short circuit in the cabinet:
              symptom: Robot cabinet's main breaker trips the moment it is switched on
              sign: trip
              shows_as: [dead-controller]
              cause: a rectifier, mains filter or chafed wire has shorted
              check: Do not keep resetting it. Locked out and discharged, disconnect the loads in turn and measure each.
              replace: Replace the shorted unit, and test the insulation before switching on.
              risk: {severity: severe, occurrence: 3, urgency: now}
          Transformer:
            about: {type: electrical, function: Matches the mains voltage, material: copper and steel}
            Mains dips or wrong transformer tap:
              symptom: Robot gives power failure or low voltage alarms when welders or large motors start nearby
              sign: alarm
              may_show_as: [restarts, servo-alarm]
              cause: the supply sags below the controller's tolerance
              check: Have an electrician log the incoming voltage, and compare it with the tap and the alarm times.
              optimize: Set the right tap, or feed the robot from a stiffer circuit.
              risk: {severity: medium, occurrence: 4, urgency: within days}
          Mains terminals:
            about: {type: electrical, function: Join the supply, material: copper}
            Cabinet power terminal loose:
              symptom: Burning smell or a scorched terminal in the robot's cabinet, with phase loss alarms
              sign: smell
              may_show_as: [servo-alarm]
              cause: heat cycles have slackened a screw terminal
              check: Locked out upstream, since these stay live with the cabinet's switch off, look for discolouring and pull on each wire.
              replace: Replace the terminal and the burnt wire end, and tighten to torque.
              risk: {severity: severe, occurrence: 3, urgency: now}
      Control power:
        type: power
        parts:
          24 V supply:
            about: {type: electrical, function: Feeds the logic and the I/O}
            Control power supply failing:
              symptom: 24 V sags and the cabinet's lights flicker when the brakes or valves switch
              also_called: ["Robot is dead, with no power or lights"]
              sign: signal
              shows_as: [restarts, dead-controller]
              cause: its capacitors have aged, or added loads exceed its rating
              check: Record its lowest voltage and its ripple under load.
              replace: Replace it, and give added loads a supply of their own.
              risk: {severity: severe, occurrence: 5, urgency: within days}
          Control fuses:
            about: {type: electrical, function: Protect the 24 V circuits}
            Control fuse blown:
              symptom: All the tool's inputs and outputs are dead at once, and a new fuse blows again
              sign: trip
              shows_as: [lost-signals]
              may_show_as: [no-servo-on]
              cause: a pinched sensor or valve cable shorts the 24 V to earth
              check: Locked out, measure the circuit to earth while unplugging one branch at a time.
              replace: Repair the short, and fit a fuse of the same rating.
              risk: {severity: medium, occurrence: 5, urgency: within days}
          Shutdown buffer:
            about: {type: electrical, function: Powers an orderly shutdown, material: battery or capacitor}
            Shutdown buffer worn out:
              symptom: Controller cold-starts and reports that its state was not saved after every power-off
              sign: alarm
              cause: the UPS battery or capacitor bank no longer lasts through the shutdown
              check: It goes dark at once when switched off, instead of some seconds later.
              replace: Take a backup and replace the pack.
              risk: {severity: medium, occurrence: 3, urgency: within days}
      Cabinet cooling:
        type: cooling
        parts:
          Cabinet fan:
            about: {type: cooling, function: Moves air over the drives}
            Cabinet fan failed:
              symptom: Fan in the robot's controller is noisy or has stopped, with a fan alarm
              sign: noise
              shows_as: [hot-cabinet]
              cause: its bearings have worn or dirt has jammed it
              check: Feel for airflow at the outlet with the servos on; locked out, spin each fan by hand.
              replace: Replace the fan. Do not run with the door open instead.
              risk: {severity: medium, occurrence: 6, urgency: within days}
          Air filter:
            about: {type: cooling, function: Keeps dust from the heat exchanger, material: filter mat}
            Cabinet filter or heat exchanger clogged:
              type: mechanical
              symptom: Controller's temperature alarm comes on hot afternoons although its fans turn
              sign: heat
              shows_as: [hot-cabinet]
              may_show_as: [restarts]
              cause: dust and oil mist block the air, or the cabinet stands too near a wall
              check: Inspect the mats and fins, and compare the temperatures inside and outside.
              maintain: Change the mats, vacuum the fins, and clear the space around it.
              risk: {severity: medium, occurrence: 7, urgency: within days}
          Door seal:
            about: {type: sealing, function: Keeps the electronics clean and dry, material: foam rubber}
            Moisture or dust in the cabinet:
              symptom: Condensation, water or metal dust lies on the circuit boards, with unrelated random alarms
              sign: contamination
              may_show_as: [restarts, servo-alarm]
              cause: a seal or gland is open, or the cooler is set below the dew point
              check: Locked out, look for tracks from the door and the glands.
              maintain: Vacuum and dry it without compressed air, seal the openings, and raise the cooler's set point.
              risk: {severity: severe, occurrence: 3, urgency: within days}
      Safety circuit:
        type: safety
        parts:
          Emergency stop chain:
            about: {type: safety, function: Removes drive power}
            Emergency stop channel open:
              symptom: Emergency stop will not reset although every button is pulled out
              sign: stop
              shows_as: [no-servo-on]
              may_show_as: [safety-stop]
              cause: a contact block or wire has failed in one of the two channels
              check: The safety status page shows which channel is open. Locked out, trace it button by button.
              replace: Replace the contact or wire, and test every emergency stop. Never bridge a channel.
              risk: {severity: severe, occurrence: 6, urgency: now}
          Motor contactors:
            about: {type: safety, function: Connect power to the amplifiers, material: silver alloy}
            Motor contactor welded or worn:
              symptom: Motors-on contactor clicks and drops out again, with a contactor feedback alarm
              sign: alarm
              shows_as: [no-servo-on]
              cause: frequent switching under load has burnt or welded its contacts
              check: Locked out, test the main and feedback contacts for continuity.
              replace: Replace both contactors, and stop the robot by program before gates are opened.
              risk: {severity: severe, occurrence: 3, urgency: now}
      Cabinet wiring:
        type: cabling
        parts:
          Earth bonding:
            about: {type: electrical, function: Earths the arm and the cable screens, material: copper}
            Earth bond poor:
              symptom: Robot faults whenever the welder strikes an arc, or its frame gives a tingle or shock
              sign: signal
              may_show_as: [encoder-alarm, lost-signals]
              cause: a loose or painted-over bond lets stray current use the cable screens
              check: Locked out, measure the resistance from arm and cabinet to the main earth, and inspect the welding return.
              maintain: Remake the bonds on bare metal, and give the welding current its own return.
              risk: {severity: severe, occurrence: 3, urgency: now}
          Backplane:
            about: {type: electrical, function: Joins the boards, material: circuit board}
            Board or internal plug unseated:
              symptom: Controller reports a missing board or drive after it was moved or when its door is slammed
              sign: alarm
              may_show_as: [dead-controller, restarts]
              cause: transport or floor vibration has worked a connector loose
              check: The log names the first unit that is missing. Locked out, inspect its plugs and latches.
              maintain: Reseat and latch the boards and plugs, with antistatic care.
              risk: {severity: medium, occurrence: 3, urgency: within days}
